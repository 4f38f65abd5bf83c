import type { AliasConfiguration } from '@aws-sdk/client-lambda'
import type { Place } from '../place.ts'
import { type LambdaFunction, revisionId } from './function.ts'
import type { Pool, Shares, Watcher } from './pool.ts'

/** Where an alias's invocations really go. */
export interface Traffic {
  shares: Shares
  /** Initialised environments, by version. */
  warm: Record<string, number>
  /** The share that finds no environment waiting, although the alias had a full pool before. */
  cold: number
  /** So far, at one invocation a second. */
  coldInvocations: number
}

const rounded = (share: number) => Math.round(share * 1e6) / 1e6

export class Alias implements Watcher {
  /** As GetAlias shows them: somebody's own, or Lambda's while it warms a version. */
  weights: Shares = {}
  /** The weights are Lambda's, and go when the pool is READY. */
  holding = false
  revision: string
  private shares: Shares
  private coldInvocations = 0
  private countedAt: number

  constructor(
    private readonly place: Place,
    private readonly fn: LambdaFunction,
    readonly name: string,
    public version: string,
    public description: string,
  ) {
    this.revision = revisionId(place)
    this.shares = { [version]: 1 }
    this.countedAt = place.now()
  }

  get pool(): Pool | undefined {
    return this.fn.pools.get(this.name)
  }

  /** The division that its settings ask for. */
  get wanted(): Shares {
    return this.holding ? { [this.version]: 1 } : this.shown
  }

  private get shown(): Shares {
    const rest = Object.values(this.weights).reduce((left, weight) => left - weight, 1)
    const all = Object.entries({ ...this.weights, [this.version]: rounded(rest) })
    return Object.fromEntries(all.filter(([, share]) => share > 0))
  }

  route(version: string, weights: Shares): void {
    const { place, pool } = this
    this.changing()
    const moved = version !== this.version
    const [old] = Object.entries(this.shares)
      .filter(([each]) => each !== version)
      .sort(([, a], [, b]) => b - a)
    const plain = Object.keys(weights).length === 0
    const warm = (pool?.warm[version] ?? 0) >= (pool?.requested ?? 0)
    const holds = (moved || place.is('lambdaHoldsCanaryTraffic')) && plain && !warm && old !== undefined
    this.version = version
    this.holding = holds
    this.weights = holds ? { [old[0]]: rounded(1 - (this.shares[version] ?? 0)) } : weights
    if (!pool || plain || !place.is('lambdaHoldsCanaryTraffic')) this.shares = this.shown
    if (pool?.status !== 'FAILED' || !place.is('lambdaStaysFailed')) pool?.allocate(this.wanted)
  }

  /** Lambda's weight stays behind, as if somebody had set it. */
  dropPool(): void {
    this.changing()
    this.pool?.stop()
    this.fn.pools.delete(this.name)
    this.holding = false
    this.shares = this.shown
  }

  changing(): void {
    const now = this.place.now()
    this.coldInvocations += (this.cold() * (now - this.countedAt)) / 1000
    this.countedAt = now
  }

  progressed(done: number): void {
    const { place, pool } = this
    const [old, weight = 1] = Object.entries(this.weights)[0] ?? []
    const moves = this.holding && (done === 1 || place.is('lambdaShiftsGradually'))
    if (moves && old && pool) {
      const left = rounded(1 - (pool.warm[this.version] ?? 0) / pool.requested)
      this.weights = done === 1 ? {} : { [old]: Math.min(weight, left) }
      this.holding = done < 1
      if (place.is('lambdaShiftChangesRevision')) this.revision = revisionId(place)
    }
    if (moves || done === 1) this.shares = this.shown
  }

  traffic(): Traffic {
    this.changing()
    const { shares, pool, coldInvocations } = this
    return {
      shares,
      warm: { ...pool?.warm },
      cold: this.cold(),
      coldInvocations: Math.round(coldInvocations),
    }
  }

  describe(weights = this.weights): AliasConfiguration {
    return {
      AliasArn: `${this.fn.arn}:${this.name}`,
      Name: this.name,
      FunctionVersion: this.version,
      Description: this.description,
      RevisionId: this.revision,
      RoutingConfig: Object.keys(weights).length > 0 ? { AdditionalVersionWeights: weights } : undefined,
    }
  }

  /** The load is taken to fill the pool, at the smaller of its last size and its next. */
  private cold(): number {
    const { pool } = this
    const load = pool ? Math.min(pool.proven, pool.requested) : 0
    if (!pool || load === 0) return 0
    const lacks = Object.entries(this.shares).map(([each, share]) => share - (pool.warm[each] ?? 0) / load)
    return Math.round(lacks.reduce((sum, lack) => sum + Math.max(0, lack), 0) * 1e4) / 1e4
  }
}
