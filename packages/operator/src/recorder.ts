import type { EngineEvent, Logger, ObjectRef } from '@evenkeel/core'
import { API_VERSION, keyOf, MINUTE } from '@evenkeel/core/hosting'
import { LRUCache } from 'lru-cache'
import type { KubeApi } from './api.ts'
import { waitsForPerson } from './notifications/news.ts'

const LONGEST_BACKLOG = 2000
const AT_ONCE = 2
const LONGEST_MESSAGE = 1024

const isHeld = (event: Extract<EngineEvent, { type: 'status' }>) =>
  event.state === 'Reconciling' && (event.gated || waitsForPerson(event))

function wording(
  event: EngineEvent,
): [type: 'Normal' | 'Warning', reason: string, message: string] | undefined {
  switch (event.type) {
    case 'release':
      return [
        event.result === 'Failed' ? 'Warning' : 'Normal',
        `Release${event.result}`,
        `${event.revision}: ${event.summary}`,
      ]
    case 'milestone':
      return [event.reason === 'RollbackStarted' ? 'Warning' : 'Normal', event.reason, event.message]
    case 'drift':
      return ['Warning', 'DriftCorrected', `Undid an outside change to ${event.fields.join(', ')}`]
    case 'warning':
      return ['Warning', event.reason, event.message]
    case 'status':
      if (event.state === 'Stalled') return ['Warning', event.reason, event.message]
      return event.state === 'Deleted' || isHeld(event) ? ['Normal', event.reason, event.message] : undefined
    default:
      return undefined
  }
}

interface Pending {
  object: ObjectRef
  uid?: string
  type: string
  reason?: string
  message: string
  at: number
}

/** Writes Kubernetes Events, a few at a time. They are a courtesy: the logs have everything. */
export class Recorder {
  /** Plain records, because a promise for each would take ten times the memory. */
  private readonly backlog: Pending[] = []
  private writers = 0
  private readonly recent = new LRUCache<string, true>({ max: 1000, ttl: 10 * MINUTE })

  constructor(
    private readonly api: KubeApi,
    private readonly logger: Logger,
  ) {}

  record(event: EngineEvent, uid: string | undefined): void {
    const [type, reason, message = ''] = wording(event) ?? []
    if (!type || !('object' in event) || this.backlog.length >= LONGEST_BACKLOG) return
    const { object } = event
    // Trouble comes again at each try. A gate that comes again holds another release.
    if (event.type === 'warning' || (event.type === 'status' && !isHeld(event))) {
      const key = `${keyOf(object)} ${uid} ${reason} ${message}`
      if (this.recent.has(key)) return
      this.recent.set(key, true)
    }
    this.backlog.push({
      object,
      uid,
      type,
      reason,
      message: message.slice(0, LONGEST_MESSAGE),
      at: Date.now(),
    })
    if (this.writers < AT_ONCE) void this.drain()
  }

  discard(): void {
    this.backlog.length = 0
  }

  private async drain(): Promise<void> {
    this.writers++
    for (let next = this.backlog.shift(); next; next = this.backlog.shift()) await this.write(next)
    this.writers--
  }

  private async write({ object, uid, at, ...words }: Pending): Promise<void> {
    const time = new Date(at).toISOString()
    const body = {
      ...words,
      count: 1,
      firstTimestamp: time,
      lastTimestamp: time,
      metadata: { generateName: `${object.name.slice(0, 200).replace(/[.-]+$/, '')}-` },
      involvedObject: { apiVersion: API_VERSION, ...object, uid },
      source: { component: 'evenkeel' },
    }
    await this.api
      .request('POST', `/api/v1/namespaces/${object.namespace}/events`, { body, metadataOnly: true })
      .catch((error) => this.logger.debug({ ...object, error: error.message }, 'An Event was not written'))
  }
}
