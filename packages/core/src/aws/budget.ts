import { type Clock, MINUTE, SECOND } from '../clock.ts'
import type { Quota } from './service.ts'

/** Requests reach AWS less evenly than they leave, so stay a little under the published rate. */
const MARGIN = 0.95
const BACKGROUND_SHARE = 0.25
const SLOWEST_PACE = 1 / 16
/** How long a throttled bucket takes to climb from a standstill back to its full rate. */
const RECOVERY = MINUTE

class TokenBucket {
  private tokens: number
  private pace = 1
  private refilledAt: number
  private slowedAt = Number.NEGATIVE_INFINITY
  private readonly urgent: (() => void)[] = []
  private readonly patient: (() => void)[] = []
  private cancelTimer?: () => void

  constructor(
    private readonly clock: Clock,
    private readonly perSecond: number,
    private readonly burst: number,
  ) {
    this.tokens = burst
    this.refilledAt = clock.now()
  }

  /** Milliseconds from one token to the next. */
  get spacing(): number {
    return SECOND / (this.perSecond * this.pace)
  }

  /** How long an urgent taker would wait now. */
  delay(): number {
    this.refill()
    return Math.max(0, this.urgent.length + 1 - this.tokens) * this.spacing
  }

  take(urgent: boolean, first = false): Promise<void> {
    return new Promise((grant) => {
      ;(urgent ? this.urgent : this.patient)[first ? 'unshift' : 'push'](grant)
      this.serve()
    })
  }

  /** Someone else is using the quota too: halve the rate, once for each round of refusals. */
  slow(): void {
    this.refill()
    this.tokens = Math.min(this.tokens, 0)
    if (this.clock.now() - this.slowedAt < SECOND) return
    this.slowedAt = this.clock.now()
    this.pace = Math.max(SLOWEST_PACE, this.pace / 2)
  }

  /** Lets every waiter go, to find that the connection is closed. */
  close(): void {
    this.cancelTimer?.()
    for (const grant of [...this.urgent.splice(0), ...this.patient.splice(0)]) grant()
  }

  private refill(): void {
    const elapsed = Math.max(0, this.clock.now() - this.refilledAt)
    this.refilledAt = this.clock.now()
    this.tokens = Math.min(this.burst, this.tokens + elapsed / this.spacing)
    this.pace = Math.min(1, this.pace + elapsed / RECOVERY)
  }

  private serve(): void {
    this.refill()
    while (this.tokens >= 1 && this.urgent.length + this.patient.length > 0) {
      this.tokens--
      ;(this.urgent.shift() ?? this.patient.shift())?.()
    }
    if (this.cancelTimer || this.urgent.length + this.patient.length === 0) return
    this.cancelTimer = this.clock.after(Math.ceil((1 - this.tokens) * this.spacing), () => {
      this.cancelTimer = undefined
      this.serve()
    })
  }
}

/** One quota of one account and region. Releases go first, and background checks get a quarter at most. */
export class Budget {
  private readonly all: TokenBucket
  private readonly background: TokenBucket
  /** When each object that was sent away is due back. */
  private readonly turns = new Map<string, number>()
  private lastTurn = 0

  constructor(
    private readonly clock: Clock,
    quota: Quota,
    scale: number,
  ) {
    const bucket = (share: number) =>
      new TokenBucket(clock, quota.perSecond * share * MARGIN, Math.max(1, quota.burst * share * MARGIN))
    this.all = bucket(scale)
    this.background = bucket(scale * BACKGROUND_SHARE)
  }

  /**
   * A call that already holds the token of a narrower quota goes `first`. If such calls queued here, they
   * would leave closer together than that quota allows.
   */
  async take(urgent: boolean, first: boolean): Promise<void> {
    if (!urgent) await this.background.take(false, first)
    await this.all.take(urgent, first)
  }

  /**
   * For a write: 0 to go ahead, or how long to come back in. A write that queued for minutes would
   * hold a worker and then act on an old decision, so it gets a turn and decides again.
   */
  turnIn(who: string): number {
    const now = this.clock.now()
    for (const [other, at] of this.turns) {
      if (at > now - MINUTE) break
      this.turns.delete(other)
    }
    const turn = this.turns.get(who) ?? Math.max(now + this.all.delay(), this.lastTurn + this.all.spacing)
    if (turn - now <= PATIENCE) {
      this.turns.delete(who)
      return 0
    }
    this.turns.set(who, turn)
    this.lastTurn = Math.max(this.lastTurn, turn)
    return turn - now - PATIENCE / 2
  }

  throttled(): void {
    this.all.slow()
  }

  close(): void {
    this.background.close()
    this.all.close()
  }
}

/** The longest that a write waits for its quota inside a step. */
const PATIENCE = 6 * SECOND

/** Thrown in place of a write whose quota is spoken for. Nothing was sent. */
export class NotYet extends Error {
  constructor(
    readonly operation: string,
    readonly delay: number,
  ) {
    super(`${operation} must wait for its quota`)
  }
}
