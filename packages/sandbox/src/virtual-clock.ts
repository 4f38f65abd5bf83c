import { setImmediate } from 'node:timers/promises'
import { Agenda } from './timeline.ts'

/**
 * A clock for evenkeel and the sandbox to share in tests. It stands still while a request is in flight,
 * and otherwise jumps to the next timer, but only during `advance`, `until` or `run`.
 */
export class VirtualClock {
  private readonly agenda = new Agenda()
  private readonly holds = new Set<Promise<unknown>>()

  constructor(private time = Date.UTC(2027, 0, 1)) {}

  now(): number {
    return this.time
  }

  after(ms: number, callback: () => void): () => void {
    return this.agenda.add(this.time + Math.max(0, ms), callback)
  }

  hold<T>(work: Promise<T>): Promise<T> {
    const held: Promise<unknown> = work.catch(() => {}).then(() => this.holds.delete(held))
    this.holds.add(held)
    return work
  }

  /** Lets this much time pass. */
  async advance(ms: number): Promise<void> {
    await this.pass(() => false, ms)
  }

  /** Lets time pass until the condition holds. Throws if it does not within `limit` milliseconds. */
  async until(condition: () => unknown, limit = 3_600_000): Promise<void> {
    if (!(await this.pass(condition, limit))) throw new Error(`Still not so after ${limit} ms: ${condition}`)
  }

  /** Lets time pass until the work has ended. */
  async run<T>(work: Promise<T>, limit = 24 * 3_600_000): Promise<T> {
    let ended = false
    work
      .catch(() => {})
      .then(() => {
        ended = true
      })
    await this.until(() => ended, limit)
    return work
  }

  private async pass(condition: () => unknown, limit: number): Promise<boolean> {
    const end = this.time + limit
    for (;;) {
      await setImmediate()
      while (this.holds.size > 0) {
        await Promise.all(this.holds)
        await setImmediate()
      }
      if (condition()) return true
      const { next = Number.POSITIVE_INFINITY } = this.agenda
      this.time = Math.min(next, end)
      if (next > end) return Boolean(condition())
      while (this.agenda.next === next) this.agenda.runNext()
    }
  }
}
