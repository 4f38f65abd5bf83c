import { MINUTE } from '../../clock.ts'
import { Index } from '../store/multi-index.ts'

interface Turn {
  key: string
  holder: string
  until: number
  /** The count of reconciles begun when the holder finished. */
  endedAt?: number
}

/** Lets one object make a write that several want, while the others wait to share its result. */
export class SingleFlight {
  /** In the order in which they were taken or last renewed, so that those that have lapsed come first. */
  private readonly turns = new Map<string, Turn>()
  /** Those that have not ended, by holder. */
  private readonly open = new Index<Turn>()
  private reconciles = 0

  /** Call before observing, and pass the result to `take`. A reconcile that began before a turn ended must read again. */
  begin(): number {
    return ++this.reconciles
  }

  take(key: string, holder: string, began: number, now: number): boolean {
    const turn = this.turns.get(key)
    const free = !turn || turn.holder === holder || turn.until < now || began > (turn.endedAt ?? began)
    if (!free) return false
    const taken = { key, holder, until: now + MINUTE }
    this.forget(key)
    this.turns.set(key, taken)
    this.open.add(taken, [holder])
    return true
  }

  /** Keeps the holder's turns until its next reconcile, `delay` from now. Without one, they end. */
  renew(holder: string, now: number, delay?: number): void {
    for (const turn of this.open.get(holder)) {
      if (delay === undefined) {
        turn.endedAt = this.reconciles
        this.open.delete(turn)
      } else if (turn.until >= now) {
        turn.until = now + delay + MINUTE
        this.turns.delete(turn.key)
        this.turns.set(turn.key, turn)
      }
    }
    for (const [key, { until }] of this.turns) {
      if (until >= now) break
      this.forget(key)
    }
  }

  private forget(key: string): void {
    const turn = this.turns.get(key)
    if (turn) this.open.delete(turn)
    this.turns.delete(key)
  }
}
