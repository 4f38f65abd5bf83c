import { EventEmitter, once } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { Agenda } from './timeline.ts'

/**
 * A clock for evenkeel and the sandbox to share in tests. It stands still while a request is in flight,
 * and otherwise jumps to the next timer, but only during `advance`, `until` or `run`.
 */
export class VirtualClock {
  private readonly agenda = new Agenda()
  /** The work in flight, less that which is itself waiting for time to pass. */
  private holds = 0
  private readonly events = new EventEmitter()

  constructor(private time = Date.UTC(2027, 0, 1)) {}

  now(): number {
    return this.time
  }

  after(ms: number, callback: () => void): () => void {
    return this.agenda.add(this.time + Math.max(0, ms), callback)
  }

  hold<T>(work: Promise<T>): Promise<T> {
    this.changeHolds(1, work)
    return work
  }

  /** Keeps a request waiting. Time may pass meanwhile, as it would not for a request that is being served. */
  delayRequest(ms: number, abandoned: Promise<unknown>): Promise<void> {
    const passed = new Promise<void>((resolve) => this.after(ms, resolve))
    this.changeHolds(-1, Promise.race([passed, abandoned]))
    return passed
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

  private changeHolds(by: number, until: Promise<unknown>): void {
    const add = (change: number) => {
      this.holds += change
      if (this.holds <= 0) this.events.emit('free')
    }
    add(by)
    until.catch(() => {}).then(() => add(-by))
  }

  private async pass(condition: () => unknown, limit: number): Promise<boolean> {
    const end = this.time + limit
    for (;;) {
      await setImmediate()
      while (this.holds > 0) {
        await once(this.events, 'free')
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
