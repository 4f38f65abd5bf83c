import { HOUR, SECOND } from '../../clock.ts'
import { same } from '../../hash.ts'
import { type AwsEvent, isCall, type Topic, textIn } from '../../model/concerns.ts'
import { untilNextCheck } from '../check-times.ts'
import type { Environment } from '../environment.ts'
import type { Outcome } from '../reconcile.ts'
import { type AccountSpec, accountSpec, withoutPatterns } from '../spec/account.ts'
import { Index } from '../store/multi-index.ts'
import { EventQueue } from './event-queue.ts'
import { callerOf, type MessageOutcome } from './message.ts'
import { Subscriber } from './subscriber.ts'

/** A read that an event prompts may not show the change yet, so a later check is made too. */
const READ_LAG = 15 * SECOND

/** How many intervals apart the checks of a covered object are. A small fleet has quota to spare, so checks more. */
const slowdown = (objects: number, interval: number) =>
  Math.max(1, Math.floor(Math.min(Math.max(15, objects / 10), 60, HOUR / interval)))

const keyIn = ({ account, region }: Pick<AwsEvent, 'account' | 'region'>, topic: Topic, name: string) =>
  `${account} ${region} ${topic.source} ${name}`

/**
 * Wakes the objects that AWS's events concern, and says which periodic checks those events make needless. An object
 * is covered while it is idle and each of its resources' events are known to have been arriving since its last check.
 */
export class Hints {
  private readonly open = new Map<string, EventQueue>()
  private readonly subscribers = new Map<string, Subscriber>()
  private readonly byResource = new Index<Subscriber>()
  private readonly topics = new Set<Topic>()
  private stopped = false

  constructor(
    private readonly env: Environment,
    private readonly wake: (key: string) => void,
  ) {}

  get queues(): EventQueue[] {
    return [...this.open.values()]
  }

  /** How many objects are being checked less often. */
  get covered(): number {
    return [...this.subscribers.values()].filter((each) => this.isCovered(each)).length
  }

  /** Reads the process's queue and each AwsAccount's. Call it again when those accounts have changed. */
  listen(): void {
    const wanted = this.wantedQueues()
    for (const [url, queue] of this.open) {
      if (wanted.has(url) && same(wanted.get(url), queue.account)) continue
      queue.close()
      this.open.delete(url)
    }
    for (const [url, account] of wanted) {
      if (this.open.has(url)) continue
      this.open.set(url, new EventQueue(url, account, this.env, (event, queue) => this.route(event, queue)))
    }
    for (const each of this.subscribers.values()) each.skipWindow = undefined
  }

  stop(): void {
    this.stopped = true
    this.listen()
    for (const key of this.subscribers.keys()) this.forget(key)
  }

  forget(key: string): void {
    const subscriber = this.subscribers.get(key)
    if (!subscriber) return
    subscriber.cancel()
    this.byResource.delete(subscriber)
    this.subscribers.delete(key)
  }

  editorOf(key: string): string | undefined {
    return this.subscribers.get(key)?.editor
  }

  /**
   * Whether to skip an object's periodic check. Its timer keeps its interval and this is asked each time, so once a
   * queue fails the objects go back to polling one by one, and not all at once.
   */
  spares(key: string): boolean {
    const subscriber = this.subscribers.get(key)
    if (!subscriber?.skipWindow || !this.isCovered(subscriber)) return false
    const skips = this.env.clock.now() < subscriber.skipWindow.until
    subscriber.skipWindow.hasSkipped ||= skips
    return skips
  }

  /** After each reconcile: indexes the object by the resources that it read, and decides which checks it may skip. */
  learn(key: string, outcome: Outcome, { periodic, began }: { periodic: boolean; began: number }): void {
    const subscriber = this.subscribe(key, outcome)
    if (!subscriber) return
    const { state, delay, check, interests } = outcome
    const reliedOnEvents = periodic && subscriber.skipWindow?.hasSkipped && this.isCovered(subscriber)
    // The check has found a change that no event announced.
    if (reliedOnEvents && interests && state !== 'Ready') this.distrustTrails(subscriber)

    const upToDate = periodic && subscriber.lastEventAt < began - READ_LAG
    const credited = outcome.releasing && subscriber.lastEventAt < began
    if (upToDate || credited) subscriber.editor = undefined
    const idle = upToDate && state === 'Ready' && delay === undefined && interests?.announced
    subscriber.skipWindow = idle ? { since: began, until: this.nextNeededCheck(check, began) } : undefined
  }

  private nextNeededCheck(check: Outcome['check'], last: number): number {
    const interval = check.interval * slowdown(this.subscribers.size, check.interval)
    // Half an interval early, because timers are not exact.
    return last + untilNextCheck({ ...check, interval }, last + check.interval / 2)
  }

  /** A queue takes one reader, and an operator that only observes would take the events of the one that works. */
  private wantedQueues(): Map<string, AccountSpec | undefined> {
    const { host, mode, eventsQueue } = this.env
    const wanted = new Map<string, AccountSpec | undefined>()
    if (this.stopped || mode.observesOnly) return wanted
    if (eventsQueue) wanted.set(eventsQueue, undefined)
    for (const written of host.accounts()) {
      const { eventsQueue: url, ...account } = accountSpec.safeParse(withoutPatterns(written)).data ?? {}
      if (!url || wanted.has(url)) continue
      const { roleArn, externalId, sessionName, accountId }: AccountSpec = account
      wanted.set(url, { roleArn, externalId, sessionName, accountId })
    }
    return wanted
  }

  /** An object that could not be read keeps the interests that it had. */
  private subscribe(key: string, { interests }: Outcome): Subscriber | undefined {
    const known = this.subscribers.get(key)
    if (!interests || this.open.size === 0) return known
    const subscriber = known ?? new Subscriber(interests, this.env.clock, () => this.wake(key))
    subscriber.interests = interests
    this.subscribers.set(key, subscriber)
    this.byResource.delete(subscriber)
    this.byResource.add(
      subscriber,
      interests.resources.map((each) => keyIn(each, each.topic, each.name)),
    )
    for (const { topic } of interests.resources) this.topics.add(topic)
    return subscriber
  }

  private isCovered({ interests: { account, resources }, skipWindow }: Subscriber): boolean {
    if (!skipWindow) return false
    const queues = this.queues.filter((queue) => queue.speaksFor(account))
    return resources.every(
      (each) => each.inRelease || queues.some(({ evidence }) => evidence.covers(each, skipWindow.since)),
    )
  }

  private distrustTrails({ interests }: Subscriber): void {
    for (const { evidence } of this.queues) for (const each of interests.resources) evidence.forgetTrail(each)
  }

  private route(event: AwsEvent, queue: EventQueue): MessageOutcome {
    // AWS refused the call, so nothing has changed.
    if (isCall(event) && event.detail.errorCode) return 'unrelated'
    const own = isCall(event) && !!textIn(event, 'userAgent')?.includes(this.env.connections.transport.agent)
    const editor = own ? undefined : callerOf(event)
    let outcome: MessageOutcome = own ? 'own' : 'unrelated'
    for (const topic of [...this.topics].filter(({ source }) => source === event.source)) {
      const isEdit = isCall(event) && topic.isEdit?.(event)
      for (const subscriber of this.concernedBy(event, topic, queue)) {
        // The object that made a call is reading its result already. Another may have to release an edit, or
        // follow the stage that was written, and would not look by itself while its checks are skipped.
        if (own && !isEdit && !subscriber.skipWindow) {
          subscriber.lastEventAt = this.env.clock.now()
          continue
        }
        if (isEdit) subscriber.noteEditor(editor, event.time)
        subscriber.notify(topic.isOutcome?.(event) === true)
        outcome = 'woke'
      }
    }
    return outcome
  }

  private concernedBy(event: AwsEvent, topic: Topic, queue: EventQueue): Set<Subscriber> {
    const named = topic
      .namedIn(event)
      .flatMap((name) => (name ? this.byResource.get(keyIn(event, topic, name)) : []))
    return new Set(named.filter(({ interests }) => queue.speaksFor(interests.account)))
  }
}
