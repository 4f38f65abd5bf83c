import type { Purpose } from '../aws/aws.ts'
import { MINUTE } from '../clock.ts'
import { commonFields } from '../model/common-spec.ts'
import type { Change, Decision, Write } from '../model/decision.ts'
import { withFindings } from '../model/decision.ts'
import { Halt } from '../model/halt.ts'
import type { Kind } from '../model/kind.ts'
import { keyOf } from '../model/object.ts'
import { enforceDeadline } from '../model/progress-deadline.ts'
import { WATCH_INTERVAL } from '../release/watching.ts'
import type { Environment } from './environment.ts'
import { assessFailure } from './failures.ts'
import { type Interests, interestsOf } from './hints/concerns.ts'
import type { Managed } from './managed.ts'
import type { ObjectCache } from './object-cache.ts'
import { observeAndDecide } from './observe-and-decide.ts'
import { publishOutputs, safeOutputs } from './outputs.ts'
import type { Pass } from './pass.ts'
import type { Report, Status } from './status/status.ts'
import { StatusWriter } from './status/status-writer.ts'
import { holdBack, perform } from './writes/perform.ts'

export interface Outcome extends Report {
  status: Status
  /** When to reconcile again. Absent when only the periodic check is left. */
  delay?: number
  /** A one-shot run can do no more. */
  final: boolean
  /** The run itself went wrong, as with no credentials or no network. */
  error?: boolean
  changes: Change[]
  /** In a plan, or while suspended: the write that would come next. */
  next?: string
  check: { interval: number; affinity: string }
  /** In a continuous loop: what events can tell it. */
  interests?: Interests
  /** A revision is wanted that does not serve yet. */
  releasing: boolean
}

type Pace = Pick<Outcome, 'delay' | 'final' | 'error' | 'next'>

const STATES = { ready: 'Ready', wait: 'Reconciling', stall: 'Stalled' } as const
const AT_ONCE: Pace = { delay: 0, final: false }

const reportOn = ({ reason, summary }: Write): Report => ({
  state: 'Reconciling',
  reason,
  message: `${summary}.`,
})

function whyHalted({ object, env }: Pass): Omit<Report, 'state'> | undefined {
  if (object.spec.suspend === true) return { reason: 'Suspended', message: 'Suspended.' }
  return env.mode.observesOnly && { reason: 'ObserveOnly', message: 'Observing only.' }
}

/** It also bounds a wait for something that the rest of the spec needs. */
const declaredDeadline = ({ progressDeadline }: Managed['spec']) =>
  commonFields.progressDeadline.safeParse(progressDeadline).data

/** One pass over one object: observe, decide, and make at most one write. It never sleeps. */
export class Reconcile {
  private readonly pass: Pass
  private readonly status: StatusWriter
  private readonly began: number
  /** The latest that it may come back, while a revision is on trial. */
  private watch?: number
  /** Past observing: from here on it runs to its end. */
  committed = false

  constructor(object: Managed, kind: Kind, env: Environment, cache: ObjectCache, purpose: Purpose = {}) {
    this.status = new StatusWriter(object, env, cache)
    this.pass = { object, kind, env, cache, purpose, status: this.status, changes: [] }
    this.began = env.singleFlight.begin()
  }

  /** Rejects only if it was abandoned, or the status could not be saved. */
  async run(): Promise<Outcome> {
    const { object, env, cache, purpose } = this.pass
    let outcome: Outcome
    try {
      const decision = await observeAndDecide(this.pass)
      purpose.signal?.throwIfAborted()
      this.committed = true
      outcome = await this.follow(decision)
      cache.failures = 0
    } catch (error) {
      if (!this.committed) purpose.signal?.throwIfAborted()
      outcome = await this.fail(error).catch((unsaved) => Promise.reject(this.status.redactError(unsaved)))
    }
    const pending = outcome.state === 'Reconciling' ? outcome.delay : undefined
    env.singleFlight.renew(keyOf(object), env.clock.now(), pending)
    return outcome
  }

  private async follow(decided: Decision): Promise<Outcome> {
    const { pass, status } = this
    const { object, kind, env, resolved, observed } = pass
    const deadline = declaredDeadline(object.spec) ?? resolved?.spec.progressDeadline ?? kind.progressDeadline
    const timed = enforceDeadline(decided, status.memory.waiting, deadline, env.clock.now())
    const handsOff = !env.mode.writes || object.spec.suspend === true
    this.watch = decided.release?.watch
    // A gate holds back only writes, and a suspended object would make none.
    const gated = whyHalted(pass) && decided.release?.gated
    const { type } = timed.decision
    if (handsOff && (type === 'act' || type === 'wait' || gated)) return this.withhold(timed.decision)
    const held = timed.decision.type === 'act' ? holdBack(pass, timed.decision.write, this.began) : undefined
    const decision = held ? withFindings(timed.decision, held) : timed.decision
    status.note({ ...decision, outputs: safeOutputs(pass, decision) })
    status.remember({ waiting: timed.waiting, refresh: observed ? undefined : status.memory.refresh })
    if (decision.type === 'act') return this.act(decision.write)
    if (decision.type === 'ready' && object.deleting) return this.letGo(decision)
    return this.rest(decision, handsOff ? undefined : decided.cleanup)
  }

  /** Says what would happen. The kind's memory stays as it is, because none of it does happen. */
  private withhold(decision: Decision): Promise<Outcome> {
    const { pass, status } = this
    const { reason, message } = decision.type === 'act' ? reportOn(decision.write) : decision
    const next = decision.type === 'act' ? status.secrets.redact(decision.write.summary) : undefined
    status.note({ outputs: safeOutputs(pass, decision), release: decision.release })
    const halted = whyHalted(pass)
    const report: Report = halted
      ? { state: 'Suspended', reason: halted.reason, message: `${halted.message} Otherwise: ${message}` }
      : { state: 'Reconciling', reason, message }
    return this.end(report, { final: true, next })
  }

  private async act(write: Write): Promise<Outcome> {
    const { pass, status } = this
    // While the same trouble is being retried, the status keeps naming it.
    const retrying = pass.cache.failures > 0 && status.report?.state === 'Stalled'
    const report = reportOn(write)
    if (!retrying) status.declare(report)
    await perform(pass, write)
    // The receipt goes with the next save, and the next reconcile starts at once. To lose it is to lose the response.
    return this.outcome(status.declare(report), AT_ONCE)
  }

  /** Nothing is left to write but housekeeping, whose trouble leaves the report as it is. */
  private async rest(
    decision: Exclude<Decision, { type: 'act' }>,
    cleanup: Write | undefined,
  ): Promise<Outcome> {
    const { pass, status } = this
    const report = { state: STATES[decision.type], reason: decision.reason, message: decision.message }
    const pace = {
      delay: decision.type === 'ready' ? undefined : decision.delay,
      final: decision.type !== 'wait',
    }
    if (decision.type === 'ready') {
      await publishOutputs(pass)
      // What is not ours yet cannot drift.
      const settled = status.memory.mark || !pass.env.mode.observesOnly ? true : undefined
      status.remember({ settled, ...(!cleanup && { receipts: undefined, repeats: undefined }) })
    }
    if (!cleanup || holdBack(pass, cleanup, this.began)) return this.end(report, pace)

    const declared = status.declare(report)
    try {
      await perform(pass, cleanup)
      return this.outcome(declared, AT_ONCE)
    } catch (error) {
      const { report: trouble, delay, queued } = assessFailure(error, 1)
      if (queued) return this.end(report, { delay: Math.min(delay, pace.delay ?? delay), final: false })
      status.emit({
        type: 'warning',
        reason: trouble.reason,
        message: `${cleanup.summary}: ${trouble.message}`,
      })
      return this.end(report, pace)
    }
  }

  private async letGo({ reason, message }: Omit<Report, 'state'>): Promise<Outcome> {
    const { pass, status } = this
    const report = status.declare({
      state: 'Deleted',
      reason: reason === 'Serving' ? 'Deleted' : reason,
      message,
    })
    status.emit({ type: 'status', ...report })
    await pass.env.host.removeFinalizer?.(pass.object)
    return this.outcome(report, { final: true })
  }

  private fail(error: unknown): Promise<Outcome> {
    const { status } = this
    const { cache } = this.pass
    if (error instanceof Halt) {
      // A write that stalls each time it is tried keeps its status between tries.
      cache.failures ||= 1
      return this.follow(error.decision)
    }
    const reached = status.memory.target !== undefined
    const { report, retryable, queued, ...pace } = assessFailure(error, cache.failures + 1, reached)
    if (!queued) cache.failures++
    if (status.memory.underWay && !queued) this.watch ??= this.pass.watch ?? WATCH_INTERVAL
    // A read that failed says nothing new about what is serving.
    const standing = retryable && !this.committed ? status.report : undefined
    if (standing) status.emit({ type: 'warning', reason: report.reason, message: report.message })
    return this.end(standing ?? report, { ...pace, error: pace.error && pace.final })
  }

  private async end({ state, reason, message }: Report, pace: Pace): Promise<Outcome> {
    this.committed = true
    const report = this.status.declare({ state, reason, message })
    return this.outcome(report, pace, await this.status.save())
  }

  private outcome(report: Report, pace: Pace, status = this.status.status): Outcome {
    const { object, kind, resolved, changes } = this.pass
    const spec = resolved?.spec
    const check = {
      interval: spec?.interval ?? MINUTE,
      affinity: (spec && kind.affinity?.(spec)) ?? keyOf(object),
    }
    const delay = this.watch === undefined ? pace.delay : Math.min(this.watch, pace.delay ?? check.interval)
    const interests = this.pass.env.mode.continuous ? interestsOf(this.pass) : undefined
    const releasing = this.status.memory.rollout?.ticket !== undefined
    return { ...report, ...pace, delay, status, changes, check, interests, releasing }
  }
}
