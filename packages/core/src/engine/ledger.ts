import type { Clock } from '../clock.ts'
import { asJson } from '../data.ts'
import { hash, same } from '../hash.ts'
import type { Findings } from './decision.ts'
import type { EngineEvent } from './events.ts'
import type { Host } from './host.ts'
import { type Managed, refOf } from './object.ts'
import { Secrets } from './secrets.ts'
import {
  isRequested,
  type Memory,
  type Report,
  reportOf,
  type Status,
  withRelease,
  withReport,
} from './status.ts'

type WithoutObject<Event> = Event extends { object: unknown } ? Omit<Event, 'object'> : never

/** One step's record of an object. All that leaves the step passes through here, and loses its secrets. */
export class Ledger {
  readonly secrets = new Secrets()
  memory: Memory
  private draft: Status
  private sealed = true
  private announced?: Report
  private unannounced: WithoutObject<EngineEvent>[] = []

  constructor(
    private readonly object: Managed,
    private readonly around: { host: Host; clock: Clock; emit(event: EngineEvent): void },
    /** A digest of the status that the host has, which is older than the object's right after a write. */
    private readonly stored: { digest?: string },
  ) {
    this.draft = object.status ?? { observedGeneration: -1 }
    this.memory = { version: 1, ...this.draft.memory }
    this.announced = reportOf(object)
    stored.digest ??= hash(this.draft)
    if (isRequested(object)) {
      this.draft = { ...this.draft, lastHandledReconcileAt: object.requestedAt }
      this.remember({ refresh: true, rejected: undefined, corrected: undefined, waiting: undefined })
    }
  }

  get report(): Report | undefined {
    return reportOf({ status: this.draft, generation: this.object.generation })
  }

  get status(): Status {
    const { kind, target, rejected } = this.memory
    const memory = { ...this.memory, ...(this.sealed ? {} : this.secrets.seal({ kind, target, rejected })) }
    // Through JSON, so that a kind sees the same memory whether or not the process restarted.
    return asJson({ ...this.draft, memory })
  }

  /** Call once the object's secrets have been read. */
  unseal(): void {
    const { kind, target, rejected } = this.memory
    this.remember(this.secrets.unseal({ kind, target, rejected }))
    this.sealed = false
  }

  remember(memory: Partial<Memory>): void {
    this.memory = { ...this.memory, ...memory }
  }

  note({ memory, outputs, release, rejected }: Findings<object>): void {
    this.remember({ kind: { ...this.memory.kind, ...memory } })
    if (rejected !== undefined) this.remember({ rejected: rejected ?? undefined })
    if (outputs) this.draft = { ...this.draft, outputs: this.secrets.redact(outputs) }
    if (!release) return
    const now = this.around.clock.now()
    const { startedAt, result } = release
    const told = { ...this.secrets.redact({ revision: release.revision, summary: release.summary }), result }
    this.draft = withRelease(this.draft, { ...told, startedAt }, now)
    this.unannounced.push({ type: 'release', ...told, duration: now - startedAt })
  }

  declare(report: Report): Report {
    const redacted = { ...report, message: this.secrets.redact(report.message) }
    this.draft = withReport(this.draft, redacted, this.object.generation, this.around.clock.now())
    return { ...(this.report as Report), state: report.state }
  }

  /** Stores the status if it differs from the host's, and only then tells of what it holds. */
  async save(): Promise<void> {
    const { status, report } = this
    const digest = hash(status)
    if (digest !== this.stored.digest) await this.around.host.save?.(this.object, status)
    this.stored.digest = digest
    for (const event of this.unannounced.splice(0)) this.emit(event)
    if (report && !same(report, this.announced)) this.emit({ type: 'status', ...report })
    this.announced = report
  }

  emit(event: WithoutObject<EngineEvent>): void {
    const words = Object.entries(event).filter(([key]) => ['summary', 'message', 'fields'].includes(key))
    const redacted = this.secrets.redact(Object.fromEntries(words))
    this.around.emit({ ...event, ...redacted, object: refOf(this.object) })
  }
}
