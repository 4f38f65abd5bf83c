import DataLoader from 'dataloader'
import type { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { type Clock, held } from '../clock.ts'
import { lru } from '../lru.ts'
import { type Budget, NotYet } from './budget.ts'
import type { Connections, Identity } from './connections.ts'
import { isAwsError } from './errors.ts'
import { type Calls, isRead, type Service } from './service.ts'
import type { Role } from './sessions.ts'
import type { Call } from './transport.ts'

/** On whose behalf calls are made. */
export interface Purpose {
  /** A periodic check, which gives way to releases. */
  background?: boolean
  /** Stops further calls. One in flight is left to finish. */
  signal?: AbortSignal
  /** Without a writer, only reads are allowed. */
  writer?: {
    /** The object that comes back later if the quota is spoken for. Without one, the write waits. */
    key?: string
    /** Runs right before each write is sent, and throws to forbid it. */
    guard?(): void
  }
}

const READ_ATTEMPTS = 3
/** For each service of an account. Far more than any quota can fill, and few enough that connections are reused. */
const CALLS_AT_ONCE = 16
/** How long a shared read waits for company, in milliseconds. */
const BATCH_WINDOW = 2

/** One account and region, as a kind sees it: budgeted calls, classified errors and shared reads. */
export class Aws {
  constructor(
    private readonly connections: Connections,
    private readonly identity: Identity,
    readonly region: string,
    private readonly purpose: Purpose = {},
  ) {}

  static async connect(connections: Connections, region?: string, role?: Role): Promise<Aws> {
    const reached = await connections.reach(region, role)
    return new Aws(connections, reached.identity, reached.region)
  }

  get account(): string {
    return this.identity.account
  }

  get partition(): string {
    return this.identity.partition
  }

  get clock(): Clock {
    return this.connections.clock
  }

  for(purpose: Purpose): Aws {
    return new Aws(this.connections, this.identity, this.region, purpose)
  }

  /**
   * For a write that is safe only while a read is fresh. Calls do not queue behind background checks, and
   * `check` runs right before each write is sent, and throws to forbid it.
   */
  provided(check: () => void): Aws {
    const { writer } = this.purpose
    const guard = () => {
      writer?.guard?.()
      check()
    }
    return this.for({ ...this.purpose, background: false, writer: writer && { ...writer, guard } })
  }

  inRegion(region: string): Aws {
    return new Aws(this.connections, this.identity, region, this.purpose)
  }

  /** As a role. In the caller's own account, the calls that `covers` leaves out stay the caller's. */
  async assume(role: Role, covers?: (call: Call) => boolean): Promise<Aws> {
    const { connections, identity: source, region, purpose } = this
    const identity = await connections.assume(role, region, source)
    return new Aws(connections, { ...identity, delegation: { source, covers } }, region, purpose)
  }

  /** As it was before `assume`. */
  own(): Aws {
    const { source = this.identity } = this.identity.delegation ?? {}
    return new Aws(this.connections, source, this.region, this.purpose)
  }

  /** A service's operations: `aws.use(lambda).getAlias({ ... })`. They throw `AwsError`. */
  use<Client>(service: Service<Client>): Calls<Client> {
    const region = service.region ?? this.region
    return new Proxy({} as Calls<Client>, {
      get: (_, method: string) => (input: object) =>
        this.call({ service, operation: method.replace(/^./, (c) => c.toUpperCase()), input, region }),
    })
  }

  /**
   * Reads for many objects at once. Keys asked for together go to one `load`, which answers in the same
   * order. A read always starts after it was asked for, so it is never staler than a call of one's own.
   * `name` must say everything that `load` depends on.
   */
  batch<Value>(
    name: string,
    key: string,
    size: number,
    load: (keys: string[], aws: Aws) => Promise<(Value | Error)[]>,
  ): Promise<Value> {
    const { background } = this.purpose
    const loadOnce = async (keys: readonly string[]) => {
      const distinct = [...new Set(keys)]
      const values = await load(distinct, this.for({ background }))
      return keys.map((each) => values[distinct.indexOf(each)] as Value | Error)
    }
    return this.gather(`${name} ${!!background}`, key, BATCH_WINDOW, loadOnce, size)
  }

  /** Hands `serve` all the items that come under one name within `window`. It answers in the same order. */
  gather<Item, Value>(
    name: string,
    item: Item,
    window: number,
    serve: (items: readonly Item[]) => Promise<(Value | Error)[]>,
    maxBatchSize?: number,
  ): Promise<Value> {
    const gathering = this.keep('gathering', () => new Map<string, DataLoader<Item, Value>>())
    // A loader lives for one window only, or it would keep all that its first caller had in scope.
    const batchScheduleFn = (dispatch: () => void) =>
      this.clock.after(window, () => {
        gathering.delete(name)
        dispatch()
      })
    const loader =
      gathering.get(name) ?? new DataLoader(serve, { cache: false, maxBatchSize, batchScheduleFn })
    gathering.set(name, loader)
    return loader.load(item)
  }

  /** One read for all who ask at the same moment. They get the same value, and must not change it. */
  share<Value>(name: string, load: (aws: Aws) => Promise<Value>): Promise<Value> {
    return this.batch(name, '', Number.POSITIVE_INFINITY, async (_, aws) => [await load(aws)])
  }

  /** A cache or other state for this identity and region. It outlives a reconcile, but may be dropped. */
  keep<T extends object>(name: string, make: () => T): T {
    return this.connections.keep(`${name} ${this.identity.key} ${this.account} ${this.region}`, make)
  }

  /** The same, for every identity and region of the account. It must hold nothing that one of them may not know. */
  keepForAccount<T extends object>(name: string, make: () => T): T {
    return this.connections.keep(`${name} ${this.account}`, make)
  }

  /** A kept cache of the `max` values that were last used. */
  cache<Value extends object | true>(name: string, max: number): LRUCache<string, Value> {
    return this.keep(name, () => lru<Value>(max))
  }

  now(): number {
    return this.connections.clock.now()
  }

  /** What has been configured to stand in for AWS, if anything has. */
  endpoint(): string | undefined {
    return this.connections.endpoint
  }

  /** Wraps local work that takes real time, such as reading a file. */
  io<T>(work: Promise<T>): Promise<T> {
    return held(this.connections.clock, work)
  }

  /** A write is sent once. Whether to repeat it is decided by the next reconcile, after reading again. */
  private async call(call: Call): Promise<unknown> {
    const { connections } = this
    const { background, signal } = this.purpose
    const reading = isRead(call.operation)
    const client = await connections.client(call.service, this.callerOf(call), call.region)
    const budgets = call.service
      .quotas(call.operation)
      .map((quota) => connections.budget(this.account, call.region, quota))
    const guard = reading ? undefined : this.admitWrite(call.operation, budgets[0])
    const lane = `calls ${call.service.name} ${!!background} ${this.account} ${this.region}`
    const limit = connections.keep(lane, () => pLimit(CALLS_AT_ONCE))

    for (let attempt = 1; ; attempt++) {
      for (const budget of budgets) {
        if (!connections.transport.closed) await budget.take(!background, budget !== budgets[0])
      }
      try {
        return await limit(() => {
          signal?.throwIfAborted()
          guard?.()
          return connections.transport.send(client, call)
        })
      } catch (error) {
        if (isAwsError(error, 'throttled')) budgets[0]?.throttled()
        if (!reading || !isAwsError(error, 'throttled', 'transient') || attempt === READ_ATTEMPTS) throw error
      }
    }
  }

  private callerOf(call: Call): Identity {
    const { source, covers } = this.identity.delegation ?? {}
    return source?.account === this.account && covers?.(call) === false ? source : this.identity
  }

  private admitWrite(operation: string, budget: Budget | undefined): (() => void) | undefined {
    const { writer } = this.purpose
    if (!writer) throw new Error(`${operation} is a write, and was called while observing`)
    const delay = (writer.key && budget?.turnIn(writer.key)) || 0
    if (delay > 0) throw new NotYet(operation, delay)
    return writer.guard
  }
}
