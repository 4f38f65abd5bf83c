import { Aws } from '../../aws/aws.ts'
import { QUEUE_URL, sqs } from '../../aws/sqs.ts'
import { backoff, SECOND, sleep } from '../../clock.ts'
import { lru } from '../../lru.ts'
import type { AwsEvent } from '../../model/concerns.ts'
import type { Environment } from '../environment.ts'
import { type AccountSpec, roleOf } from '../spec/account.ts'
import { Evidence, LONGEST_SILENCE } from './evidence.ts'
import { isHeartbeat, type MessageOutcome, parseEvent, type QueueState } from './message.ts'

/** SQS's limits for one request, in messages and in seconds. */
const MOST_MESSAGES = 10
const LONGEST_POLL = 20
/** Fewer failures in a row are a blip, after which the messages are still there. */
const FAILURES_UNTIL_DEAD = 3

const FALLING_BACK = 'Objects are checked at their interval meanwhile.'

/** Reads one SQS queue until it is closed, and knows whether that delivers. */
export class EventQueue {
  readonly evidence: Evidence
  /** Unknown until its first heartbeat is in, or overdue. */
  state?: QueueState
  /** The only AWS account that an AwsAccount's queue speaks for. */
  private accountId?: string
  private readonly seen = lru<true>(10_000)
  private readonly closing = new AbortController()

  constructor(
    readonly url: string,
    /** Absent for the process's own queue. */
    readonly account: AccountSpec | undefined,
    private readonly env: Environment,
    private readonly onEvent: (event: AwsEvent, queue: EventQueue) => MessageOutcome,
  ) {
    this.evidence = new Evidence(env.clock)
    this.run()
  }

  speaksFor(accountId: string): boolean {
    return !this.account || this.accountId === accountId
  }

  close(): void {
    this.closing.abort()
  }

  private async run(): Promise<void> {
    const { clock } = this.env
    const { signal } = this.closing
    let readableSince = clock.now()
    for (let failures = 0; !signal.aborted; ) {
      const began = clock.now()
      let pause: number
      try {
        // An endpoint that ends a long poll at once, with no message, must not be asked in a tight loop.
        pause = (await this.poll()) > 0 ? 0 : began + SECOND - clock.now()
        failures = 0
        this.checkHeartbeat(clock.now() - readableSince)
      } catch (error) {
        pause = backoff(++failures, 30 * SECOND)
        if (failures >= FAILURES_UNTIL_DEAD) {
          readableSince = clock.now()
          this.evidence.forgetHeartbeats()
          this.enter('Unreadable', `The queue cannot be read. ${FALLING_BACK} ${(error as Error).message}`)
        }
      }
      if (pause > 0) await sleep(clock, pause, signal).catch(() => {})
    }
  }

  private checkHeartbeat(readableFor: number): void {
    if (this.evidence.hasHeartbeat) this.enter('Delivering', 'Events are arriving.')
    else if (readableFor >= LONGEST_SILENCE) {
      const advice = "See that the template's rules are enabled, and that nothing else reads the queue."
      this.enter('Silent', `No heartbeat arrives. ${FALLING_BACK} ${advice}`)
    }
  }

  private enter(state: QueueState, message: string): void {
    if (state === this.state || this.closing.signal.aborted) return
    this.state = state
    this.env.emit({ type: 'queue', queue: this.url, state, message })
  }

  /** Gives the number of messages. Each is deleted, whatever it held. */
  private async poll(): Promise<number> {
    const { url: QueueUrl, env } = this
    const queue = (await this.connect()).use(sqs)
    // A long poll must end well before the request times out.
    const longestWait = (env.connections.transport.requestTimeout * 2) / 3
    const { Messages = [] } = await queue.receiveMessage({
      QueueUrl,
      MaxNumberOfMessages: MOST_MESSAGES,
      WaitTimeSeconds: Math.min(LONGEST_POLL, Math.floor(longestWait / SECOND)),
    })
    if (Messages.length === 0 || this.closing.signal.aborted) return 0
    for (const { Body } of Messages)
      env.emit({ type: 'message', queue: QueueUrl, outcome: this.handle(Body) })
    const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }))
    await queue.deleteMessageBatch({ QueueUrl, Entries })
    return Messages.length
  }

  private async connect(): Promise<Aws> {
    const { account, env } = this
    const role = account && roleOf(account, env.installation)
    const aws = await Aws.connect(env.connections, QUEUE_URL.exec(this.url)?.[1], role)
    if (account?.accountId && account.accountId !== aws.account) {
      throw new Error(`Its AwsAccount expects account ${account.accountId}, and reaches ${aws.account}.`)
    }
    this.accountId = aws.account
    return aws.for({ writer: {}, signal: this.closing.signal })
  }

  private handle(body?: string): MessageOutcome {
    const event = parseEvent(body)
    if (!event) return 'malformed'
    // Only AWS itself can put an event from such a source on a bus.
    if (!event.source.startsWith('aws.') || !this.speaksFor(event.account)) return 'foreign'
    if (this.seen.has(event.id)) return 'duplicate'
    this.seen.set(event.id, true)
    this.evidence.note(event)
    return isHeartbeat(event) ? 'heartbeat' : this.onEvent(event, this)
  }
}
