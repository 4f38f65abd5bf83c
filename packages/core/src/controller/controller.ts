import { once } from 'node:events'
import { backoff, MINUTE, SECOND } from '../clock.ts'
import { same } from '../hash.ts'
import type { Kind } from '../model/kind.ts'
import { keyOf, type ObjectRef, refOf } from '../model/object.ts'
import { untilNextCheck } from './check-times.ts'
import type { Environment } from './environment.ts'
import { Hints } from './hints/hints.ts'
import type { Managed } from './managed.ts'
import type { ObjectCache } from './object-cache.ts'
import { type Outcome, Reconcile } from './reconcile.ts'
import { type Priority, Scheduler } from './scheduler.ts'
import { isRequested, reportOf, unanswered } from './status/status.ts'
import { keepSweeping } from './sweeper.ts'

interface Tracking extends ObjectCache {
  /** Abandons the running reconcile, if it is a check that is still observing. */
  preempt?(): void
  /** That of the running reconcile. */
  priority?: Priority
  /** Something that it reads has changed since its last reconcile began, so none of that one's reads is reused. */
  woken?: boolean
  checkedAt?: number
  /** Set while only the periodic check is left to do. */
  check?: Outcome['check']
  unsaved: number
}

type Next = [delay: number, Priority] | undefined

/** How long a stop waits for writes in flight, in real time. */
const GRACE = SECOND
const MOST_INTERVALS_UNCHECKED = 5

const resourceOf = (object: Managed) => object.status?.memory?.target?.resource

/** Drives the reconciles of a set of objects, for the library, the command and the operator alike. */
export class Controller {
  readonly hints: Hints
  private readonly scheduler: Scheduler
  private readonly tracking = new Map<string, Tracking>()
  private stopping = false
  private stopSweeping?: () => void

  constructor(
    readonly env: Environment,
    private readonly kinds: Kind[],
    private readonly onOutcome?: (object: Managed, outcome: Outcome) => void,
  ) {
    this.scheduler = new Scheduler(env.clock, (key, priority) => this.work(key, priority))
    this.hints = new Hints(env, (key) => this.wake(env.store.get(key) as Managed, 'release'))
  }

  get queueDepth(): number {
    return this.scheduler.depth
  }

  /** Adds or updates an object. Once it is known, its status here is the newest, and the one given is ignored. */
  set(given: Managed): void {
    const key = keyOf(given)
    const known = this.env.store.get(key)
    if (known && known.uid !== given.uid) this.remove(known)
    const before = this.env.store.get(key)
    const wanted = (object: Managed) => [
      object.generation,
      object.requestedAt,
      object.requests?.map(({ id }) => id),
      object.deleting,
      object.orphaned,
    ]
    const orphaned = (given.deleting && (given.orphaned || before?.orphaned)) || undefined
    const object = { ...given, orphaned, status: before ? before.status : given.status }
    if (before) before.source = given.source
    if (before && same(wanted(before), wanted(object))) return

    this.env.store.set(object)
    const state = reportOf(object)?.state
    const asked = isRequested(object) || unanswered(object).length > 0
    const atRest = !before && !object.deleting && !asked && state !== undefined && state !== 'Reconciling'
    this.wake(object, atRest ? 'check' : 'change')
    if (before) this.wakeDependencies(before)
    if (before && !same(before.spec.allowDependantsFrom, object.spec.allowDependantsFrom)) {
      // Those that it lets in from here on are woken by its next status.
      for (const other of this.env.store.dependantsOf(before)) this.wake(other, 'release')
    }
    if (before && before.spec.handOverTo !== object.spec.handOverTo) this.wakeNextOwners(object)
  }

  remove(ref: ObjectRef): void {
    const key = keyOf(ref)
    const object = this.env.store.get(key)
    this.tracking.get(key)?.preempt?.()
    this.env.store.delete(key)
    this.tracking.delete(key)
    this.scheduler.remove(key)
    this.hints.forget(key)
    if (object) this.wakeDependencies(object)
    if (object?.deleting && this.env.mode.continuous) this.wakeNextOwners(object)
  }

  /** Reconciles an object now, because something that it reads has changed. */
  wake(object: Managed, priority: Priority = 'change'): void {
    const key = keyOf(object)
    const tracking = this.tracking.get(key)
    if (tracking) tracking.woken = true
    // A periodic check may wait half a minute for its share of the quota, and an event must not wait behind it.
    if (priority === 'change' || (priority === 'release' && tracking?.priority === 'check'))
      tracking?.preempt?.()
    this.scheduler.enqueue(key, `${object.kind} ${object.spec.account} ${object.spec.region}`, priority)
  }

  /** Saves an object's status again, because its host has lost it. */
  restoreStatus(object: Managed): void {
    const tracking = this.tracking.get(keyOf(object))
    if (tracking) tracking.stored = { digest: 'lost' }
    this.wake(object, 'release')
  }

  /** Starts no reconcile until `resume`. */
  pause(): void {
    this.scheduler.pause()
  }

  resume(): void {
    this.scheduler.resume()
  }

  /** Also finishes pending deletions, until the controller stops. */
  keepSweeping(): void {
    this.stopSweeping ??= keepSweeping(this.env, this.kinds)
  }

  /** Gives writes in flight a moment to finish, then cuts every connection. */
  async stop(): Promise<void> {
    this.stopping = true
    this.stopSweeping?.()
    this.hints.stop()
    const stopped = this.scheduler.stop()
    for (const each of this.tracking.values()) each.preempt?.()
    const impatient = setTimeout(() => this.env.connections.close(), GRACE)
    await stopped
    clearTimeout(impatient)
    await Promise.all([this.env.connections.close(), this.catchHostUp()])
  }

  /** Saves the receipts that the host lacks, so that the next process does not make those writes again. */
  private async catchHostUp(): Promise<void> {
    const { host, store } = this.env
    const behind = [...store.all()].filter((each) => this.tracking.get(keyOf(each))?.ahead)
    const saves = behind.map(async (each) => each.status && host.save?.(each, each.status))
    await Promise.race([Promise.allSettled(saves), once(AbortSignal.timeout(GRACE), 'abort')])
  }

  /** Ends the grace of an object that waits for this one. */
  private wakePredecessors(nextOwner: Managed): void {
    for (const peer of this.env.store.peersAt(nextOwner, resourceOf(nextOwner) ?? '')) {
      if (peer.deleting) this.wake(peer)
    }
  }

  private wakeNextOwners(departed: Managed): void {
    const { store } = this.env
    // One that has no target yet is in its first reconcile, which may have read the old mark.
    for (const peer of [
      ...store.peersAt(departed, resourceOf(departed) ?? ''),
      ...store.newPeersOf(departed),
    ]) {
      if (!peer.deleting) this.wake(peer, 'release')
    }
  }

  private wakeDependencies(dependant: Managed): void {
    for (const dependency of this.env.store.dependedOnBy(dependant)) {
      if (dependency.deleting && this.env.mode.continuous) this.wake(dependency)
    }
  }

  private async work(key: string, priority: Priority): Promise<Next> {
    const { env } = this
    const object = env.store.get(key) as Managed
    const tracking = this.tracking.get(key) ?? { failures: 0, unsaved: 0, stored: {} }
    this.tracking.set(key, tracking)
    const started = env.clock.now()
    const sinceLast = priority === 'check' && tracking.checkedAt ? started - tracking.checkedAt : undefined
    const finished = (result: Outcome['state'] | 'Error') =>
      env.emit({
        type: 'step',
        object: refOf(object),
        result,
        duration: env.clock.now() - started,
        sinceLast,
      })
    const periodic = priority === 'check'
    const { check } = tracking
    if (periodic && check && this.givesWay(check, sinceLast)) return [untilNextCheck(check, started), 'check']
    tracking.checkedAt = started
    if (periodic && check && this.hints.spares(key)) return [untilNextCheck(check, started), 'check']
    if (tracking.woken) tracking.previous = undefined
    tracking.woken = false
    tracking.editor = this.hints.editorOf(key)

    try {
      const outcome = await this.reconcile(object, tracking, priority)
      // Abandoned, or the object was removed or replaced meanwhile.
      if (!outcome || this.tracking.get(key) !== tracking) return undefined
      tracking.unsaved = 0
      tracking.check = outcome.delay === undefined ? outcome.check : undefined
      this.hints.learn(key, outcome, { periodic, began: started })
      finished(tracking.failures > 0 ? 'Error' : outcome.state)
      return this.conclude(key, outcome, tracking)
    } catch (error) {
      if (this.stopping || this.tracking.get(key) !== tracking) return undefined
      finished('Error')
      const { message } = error as Error
      env.emit({ type: 'warning', object: refOf(object), reason: 'StatusNotSaved', message })
      return [backoff(++tracking.unsaved, MINUTE / 2), 'release']
    }
  }

  /** A process with no time to spare leaves periodic checks out while releases queue, but not for ever. */
  private givesWay({ interval }: Outcome['check'], sinceLast = 0): boolean {
    const overdue = sinceLast >= MOST_INTERVALS_UNCHECKED * interval
    return !overdue && this.scheduler.hasBacklog && this.env.host.isSaturated?.() === true
  }

  /** Observing writes nothing, so a newer spec need not wait for a slow read to end. */
  private async reconcile(
    object: Managed,
    tracking: Tracking,
    priority: Priority,
  ): Promise<Outcome | undefined> {
    const kind = this.kinds.find((each) => each.name === object.kind) as Kind
    const abandon = new AbortController()
    const purpose = { background: priority === 'check', signal: abandon.signal }
    const reconcile = new Reconcile(object, kind, this.env, tracking, purpose)
    tracking.priority = priority
    tracking.preempt = () => {
      if (!reconcile.committed) abandon.abort()
    }
    try {
      return await Promise.race([reconcile.run(), once(abandon.signal, 'abort').then(() => undefined)])
    } catch (error) {
      if (abandon.signal.aborted) return undefined
      throw error
    } finally {
      tracking.preempt = undefined
    }
  }

  private conclude(key: string, outcome: Outcome, tracking: Tracking): Next {
    const { env } = this
    const object = env.store.get(key) as Managed
    const published = (each: Managed) => [reportOf(each)?.state, each.status?.outputs]
    const before = published(object)
    const wasUnresolved = resourceOf(object) === undefined
    env.store.setStatus(object, outcome.status)
    if (outcome.state === 'Deleted') this.remove(object)
    this.onOutcome?.(object, outcome)
    if (outcome.state === 'Deleted') {
      // It was declared again during its last reconcile, as from the Deleted event, and so starts a new life.
      if (!object.deleting) this.set({ ...object, status: undefined })
      return undefined
    }
    if (!env.mode.continuous) return outcome.final ? undefined : [outcome.delay ?? 0, 'release']

    if (wasUnresolved && resourceOf(object) && !object.deleting) this.wakePredecessors(object)
    if (!same(before, published(object))) {
      const others = [...env.store.dependantsOf(object), ...env.store.followersOf(object)]
      for (const other of others) this.wake(other, 'release')
    }
    if (outcome.delay === undefined) return [untilNextCheck(outcome.check, env.clock.now()), 'check']
    // A check that failed is retried as a check, so that an outage does not turn every object urgent.
    return [outcome.delay, tracking.failures > 0 && outcome.state !== 'Reconciling' ? 'check' : 'release']
  }
}
