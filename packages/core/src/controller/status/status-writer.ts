import { randomBytes } from 'node:crypto'
import { type Clock, held } from '../../clock.ts'
import { asJson, mapValues, nonEmpty } from '../../data.ts'
import { hash, same } from '../../hash.ts'
import type { Decision, Findings } from '../../model/decision.ts'
import type { Mode } from '../../model/mode.ts'
import { refOf } from '../../model/object.ts'
import { type Asked, type EndedRelease, KEPT, type Standing } from '../../model/release.ts'
import type { Request } from '../../model/request.ts'
import { isUnderWay } from '../../release/watching.ts'
import type { EngineEvent } from '../events.ts'
import type { Host } from '../host.ts'
import type { Managed } from '../managed.ts'
import type { ObjectCache } from '../object-cache.ts'
import { Secrets } from '../secrets/secrets.ts'
import { lock, unlock } from '../secrets/vault.ts'
import { MEMORY_VERSION, type Memory, type Target } from './memory.ts'
import { milestonesBetween } from './milestones.ts'
import {
  type HistoryEntry,
  isRequested,
  type Report,
  reportOf,
  type Status,
  unanswered,
  withAnswers,
  withRelease,
  withReport,
} from './status.ts'

const FORMER_VALUES = 16
/** What a reconcile request forgets. */
const FORGIVEN = { corrected: undefined, repeats: undefined, waiting: undefined }

type WithoutObject<Event> = Event extends { object: unknown } ? Omit<Event, 'object'> : never

/** One reconcile's record of an object. All that leaves it passes through here, and loses its secrets. */
export class StatusWriter {
  readonly secrets: Secrets
  memory: Memory
  private draft: Status
  private sealed = true
  private key?: Buffer
  private announced?: Report
  private gated?: boolean
  private unannounced: WithoutObject<EngineEvent>[] = []

  constructor(
    private readonly object: Managed,
    private readonly around: { host: Host; clock: Clock; mode: Mode; emit(event: EngineEvent): void },
    private readonly cache: Pick<ObjectCache, 'stored' | 'ahead' | 'secrets'>,
  ) {
    this.secrets = new Secrets(cache.secrets?.values)
    this.draft = object.status ?? { observedGeneration: -1 }
    this.memory = { version: MEMORY_VERSION, ...this.draft.memory }
    this.announced = reportOf(object)
    cache.stored.digest ??= hash(this.draft)
    if (isRequested(object)) {
      this.draft = { ...this.draft, lastHandledReconcileAt: object.requestedAt }
      const request: Asked = this.draft.observedGeneration < 0 ? 'inherited' : 'request'
      const asked = [...new Set([...(this.memory.asked ?? []), request])]
      this.remember({ refresh: true, asked, ...FORGIVEN })
    }
    if (this.draft.observedGeneration < 0 && around.mode.remembers) this.dismissInherited()
    if (this.requests.some(({ verb }) => verb === 'retry')) this.remember({ refresh: true, ...FORGIVEN })
  }

  /** Those that have yet to be answered. */
  get requests(): Request[] {
    return unanswered({ requests: this.object.requests, status: this.draft })
  }

  /** An object that comes with requests and no status is from a backup, and what they did is in AWS. */
  private dismissInherited(): void {
    const message = 'The request came with the object, so it may be an old one. Ask again if it is meant.'
    const inherited = this.requests.filter(({ verb }) => verb !== 'pause')
    const answers = inherited.map(({ verb, id, by }) => ({ verb, id, by, accepted: false, message }))
    this.draft = withAnswers(this.draft, answers)
  }

  get report(): Report | undefined {
    return reportOf({ status: this.draft, generation: this.object.generation })
  }

  get stable(): string | undefined {
    return this.draft.revisions?.stable
  }

  get status(): Status {
    // Through JSON, so that a kind sees the same memory whether or not the process restarted.
    return asJson({ ...this.draft, memory: this.sealed ? this.memory : this.seal() })
  }

  private seal(): Memory {
    const { secrets, key } = this
    if (!key) return this.memory
    // Digests of the last Secret linger until a spec without one is serving, and in a kind's memory for longer.
    const clear = !secrets.any && this.report?.state === 'Ready' && !this.object.deleting
    if (clear) return { ...this.memory, kind: undefined }
    const { target, resourceUid, kind, rollout } = this.memory
    const names = target && secrets.seal({ resource: target.resource, fields: target.fields })
    const memory = {
      ...this.memory,
      ...secrets.redactProse({ kind, rollout }),
      target: target && { ...target, ...names },
      resourceUid: secrets.seal(resourceUid),
    }
    return lock(memory, key)
  }

  /**
   * Call once the object's secrets have been read. While a release is only watched, those that count are the ones
   * of its own spec, and some may have gone. What no key opens is lost, and the record in AWS stands in for it.
   */
  async unseal({ account, region }: Target, read = { secrets: this.secrets, whole: true }): Promise<void> {
    const { secrets, cache, object } = this
    if (!this.sealed) return
    secrets.makePublic([account, region])
    const before = cache.secrets?.key
    if (!read.whole) this.key = before ?? randomBytes(32)
    else if (read.secrets.any)
      this.key = await held(this.around.clock, read.secrets.key([account, object.namespace]))
    else if (this.memory.vault) this.key = before
    const memory = unlock(this.memory, [this.key ?? [], before ?? []].flat())
    const { kind, target, rollout, resourceUid, refresh } = memory
    secrets.keepSealed(target)
    this.memory = {
      ...memory,
      ...secrets.unseal({ kind, target, rollout, resourceUid }),
      ...(refresh && FORGIVEN),
    }
    this.sealed = false
    if (!this.key) return
    const values = new Set([...secrets.values.values(), ...(cache.secrets?.values ?? [])])
    cache.secrets = { values: [...values].slice(0, secrets.values.size + FORMER_VALUES), key: this.key }
  }

  remember(memory: Partial<Memory>): void {
    this.memory = { ...this.memory, ...memory }
  }

  note({ memory, outputs, release, type }: Findings & { type?: Decision['type'] }): void {
    this.remember({ kind: { ...this.memory.kind, ...memory } })
    if (outputs)
      this.draft = { ...this.draft, outputs: mapValues(outputs, (each) => this.secrets.redactId(each)) }
    if (!release) return
    const before = this.memory.rollout?.release
    // While a gate holds a newer revision, the writes for an earlier one go on.
    this.gated = release.gated && type !== 'act'
    this.remember({
      rollout: release.memory,
      asked: undefined,
      underWay: isUnderWay(release.memory) || undefined,
    })
    const checks = release.checks?.map(({ result, ...words }) => ({ ...this.secrets.redact(words), result }))
    const standing = release.standing && this.redactStanding(release.standing)
    this.draft = withAnswers(
      { ...this.draft, ...standing, checks },
      this.secrets.redactProse(release.answers ?? []),
    )
    for (const ended of release.ended) this.addToHistory(ended)
    if (!this.around.mode.writes) return
    const reached = milestonesBetween(before, release.memory.release, (ref) => this.secrets.redactId(ref))
    for (const milestone of reached) this.unannounced.push({ type: 'milestone', ...milestone })
  }

  private redactStanding({ release, revisions, paused }: Standing): Standing {
    const shown = (ref: string | undefined) => ref && this.secrets.redactId(ref)
    return {
      release: release && {
        ...this.secrets.redactProse(release),
        revision: shown(release.revision),
        to: shown(release.to),
      },
      revisions: revisions && mapValues(revisions, shown),
      paused,
    }
  }

  private addToHistory({ revision, startedAt, ...words }: EndedRelease): void {
    const now = this.around.clock.now()
    const told = { ...this.secrets.redactProse(words), revision: this.secrets.redactId(revision) }
    this.draft = withRelease(this.draft, { ...told, startedAt }, now)
    this.unannounced.push({ type: 'release', ...told, duration: now - startedAt })
    // Its writes took effect, so the same ones for another try are no repeats.
    if (told.result !== 'Superseded') this.remember({ repeats: undefined })
  }

  /** Entries that are older than any in the history, and hold no secret. */
  addEarlier(entries: HistoryEntry[]): void {
    const history = [...(this.draft.history ?? []), ...entries].slice(0, KEPT)
    this.draft = { ...this.draft, history: nonEmpty(history) }
  }

  declare(report: Report): Report {
    const redacted = { ...report, message: this.secrets.redact(report.message) }
    this.draft = withReport(this.draft, redacted, this.object.generation, this.around.clock.now())
    return { ...(this.report as Report), state: report.state }
  }

  /** Whether it differs from the host's by more than the progress of a release, which AWS can tell again. */
  get hasNews(): boolean {
    return this.unannounced.length > 0 || this.gist !== this.cache.stored.gist
  }

  private get gist(): string {
    const { observedGeneration, lastHandledReconcileAt, answers } = this.draft
    return hash([this.report?.state, observedGeneration, this.memory.spec, lastHandledReconcileAt, answers])
  }

  /** Stores the status if it differs from the host's, and only then tells of what it holds. Returns it. */
  async save(): Promise<Status> {
    const { status, report } = this
    const digest = hash(status)
    if (digest !== this.cache.stored.digest) await this.around.host.save?.(this.object, status)
    this.cache.stored = { digest, gist: this.gist }
    this.cache.ahead = false
    for (const event of this.unannounced.splice(0)) this.emit(event)
    if (report && !same(report, this.announced))
      this.emit({ type: 'status', ...report, ...(this.gated && { gated: true }) })
    this.announced = report
    return status
  }

  emit(event: WithoutObject<EngineEvent>): void {
    this.around.emit({ ...this.secrets.redactProse(event), object: refOf(this.object) })
  }

  /** Only the message is kept: a cause or a stack may hold the same text. */
  redactError(error: unknown): Error {
    return new Error(this.secrets.redact(error instanceof Error ? error.message : String(error)))
  }
}
