import type { Clock } from '../clock.ts'

/** A spec change goes ahead of a release under way, and both go ahead of periodic checks. */
export type Priority = 'change' | 'release' | 'check'

const PRIORITIES: Priority[] = ['change', 'release', 'check']

/**
 * The reconciles that may run at once in a lane, in multiples of AWS's batch sizes. Each priority has its own,
 * so a change never waits behind slow releases, nor a release that is due behind a flood of changes.
 */
const WORKERS: Record<Priority, number> = { change: 20, release: 20, check: 30 }

class Lane {
  readonly queues: Record<Priority, Set<string>> = { change: new Set(), release: new Set(), check: new Set() }
  readonly busy: Record<Priority, number> = { change: 0, release: 0, check: 0 }

  next(): [string, Priority] | undefined {
    for (const priority of PRIORITIES) {
      const [key] = this.queues[priority]
      if (key && this.busy[priority] < WORKERS[priority]) return [key, priority]
    }
    return undefined
  }
}

interface Entry {
  lane: Lane
  queued?: Priority
  cancelTimer?: () => void
  running?: boolean
  /** Asked for while it was running. */
  again?: Priority
}

/**
 * Decides when each key is worked. A key is never worked twice at once, and a wait holds no worker.
 * Keys in different lanes do not compete, so a slow account delays no other.
 */
export class Scheduler {
  private readonly entries = new Map<string, Entry>()
  private readonly lanes = new Map<string, Lane>()
  private readonly active = new Set<Promise<void>>()
  private stopped = false
  private paused = false

  constructor(
    private readonly clock: Clock,
    /** Must not reject. Says when to work the key again, if at all. */
    private readonly work: (
      key: string,
      priority: Priority,
    ) => Promise<[delay: number, Priority] | undefined>,
  ) {}

  /** The keys that are due and have no worker yet. */
  get depth(): number {
    const queues = [...this.lanes.values()].flatMap((lane) => Object.values(lane.queues))
    return queues.reduce((sum, queue) => sum + queue.size, 0)
  }

  /** Whether a change or a release is due and has no worker yet. */
  get hasBacklog(): boolean {
    return [...this.lanes.values()].some(({ queues }) => queues.change.size + queues.release.size > 0)
  }

  /** Works the key as soon as a worker is free, or once more after the reconcile it is in. */
  enqueue(key: string, laneName: string, priority: Priority): void {
    const lane = this.lanes.get(laneName) ?? new Lane()
    this.lanes.set(laneName, lane)
    const entry = this.entries.get(key) ?? { lane }
    this.entries.set(key, entry)
    const best = PRIORITIES.find((each) => [priority, entry.queued, entry.again].includes(each))
    this.unqueue(key, entry)
    entry.lane = lane
    if (entry.running) entry.again = best
    else this.queue(key, entry, best as Priority)
  }

  remove(key: string): void {
    const entry = this.entries.get(key)
    if (!entry) return
    this.unqueue(key, entry)
    if (!entry.running) this.entries.delete(key)
  }

  pause(): void {
    this.paused = true
  }

  resume(): void {
    this.paused = false
    for (const lane of this.lanes.values()) this.fill(lane)
  }

  /** Starts nothing more, and resolves when the running reconciles have ended. */
  async stop(): Promise<void> {
    this.stopped = true
    for (const key of this.entries.keys()) this.remove(key)
    await Promise.all(this.active)
  }

  private unqueue(key: string, entry: Entry): void {
    entry.cancelTimer?.()
    if (entry.queued) entry.lane.queues[entry.queued].delete(key)
    entry.cancelTimer = entry.queued = entry.again = undefined
  }

  private queue(key: string, entry: Entry, priority: Priority): void {
    entry.queued = priority
    entry.lane.queues[priority].add(key)
    this.fill(entry.lane)
  }

  private fill(lane: Lane): void {
    for (let next = lane.next(); next && !this.stopped && !this.paused; next = lane.next()) {
      const running = this.run(lane, ...next).finally(() => this.active.delete(running))
      this.active.add(running)
    }
  }

  private async run(lane: Lane, key: string, priority: Priority): Promise<void> {
    const entry = this.entries.get(key) as Entry
    this.unqueue(key, entry)
    entry.running = true
    lane.busy[priority]++
    const [delay, then] = (await this.work(key, priority)) ?? []
    lane.busy[priority]--
    entry.running = false

    const { again } = entry
    entry.again = undefined
    if (this.stopped || !(again || then)) this.entries.delete(key)
    else if (again || !delay) this.queue(key, entry, (again ?? then) as Priority)
    else entry.cancelTimer = this.clock.after(delay, () => this.queue(key, entry, then as Priority))
    this.fill(lane)
  }
}
