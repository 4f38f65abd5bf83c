import { type Clock, MINUTE, SECOND } from '../clock.ts'

const SLOWEST_PACE = 1 / 16

/** How long a throttled bucket takes to climb from a standstill back to its full rate. */
const RECOVERY = MINUTE

/** Hands out tokens at a steady rate, to urgent takers first. */
export class TokenBucket {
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
      const queue = urgent ? this.urgent : this.patient
      if (first) queue.unshift(grant)
      else queue.push(grant)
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
      const grant = this.urgent.shift() ?? this.patient.shift()
      grant?.()
    }
    if (this.cancelTimer || this.urgent.length + this.patient.length === 0) return
    this.cancelTimer = this.clock.after(Math.ceil((1 - this.tokens) * this.spacing), () => {
      this.cancelTimer = undefined
      this.serve()
    })
  }
}
