import { setTimeout as sleep } from 'node:timers/promises'
import type { Answer, ObjectStatus, Verb } from '@evenkeel/core'
import { annotationsFor, GROUP, NOT_ROLLED_BACK, pluralOf, requestFor, SECOND } from '@evenkeel/core/hosting'
import { ApiError, hasStatus, type KubeApi } from '@evenkeel/operator/api'
import { commandFor, messageOf } from '../advice.ts'
import { fromKube, pathOf } from '../cluster-target.ts'
import { EXIT_STATUS, type RunFlags } from '../converge.ts'
import { durationFlag } from '../flags.ts'
import { Interrupted } from '../interruption.ts'
import { labelOf } from '../labels.ts'
import { describeAnswer } from '../report.ts'
import { type ClusterObject, type ClusterTarget, statusIn } from '../target.ts'
import { printable, printJson } from '../terminal.ts'

export type SteerFlags = RunFlags & { to?: string; full?: boolean; token?: string }

/** Longer than a standby takes to replace a leader that has died. */
const ANSWER_TIME = 30 * SECOND
const POLL = SECOND / 4

/** The worst first. */
const RESULTS = ['error', 'refused', 'stalled', 'timeout', 'done'] as const

interface Outcome {
  result: (typeof RESULTS)[number]
  object: ClusterObject
  answer?: Answer
}

/** Annotates each object with the request, and waits for the operator's answer. A rollback is followed to its end. */
export async function steerInCluster(
  verb: Verb,
  { api, objects }: ClusterTarget,
  flags: SteerFlags,
  signal: AbortSignal,
) {
  const deadline = Date.now() + durationFlag('--timeout', flags.timeout)
  const by = await whoAmI(api, signal)
  const outcomes = await Promise.all(
    objects.map((object) => new ClusterRequest(verb, object, { api, flags, deadline, signal }).run(by)),
  )
  const result = RESULTS.find((each) => outcomes.some((outcome) => outcome.result === each)) ?? 'done'
  process.exitCode = EXIT_STATUS[result]
  if (flags.output === 'json') {
    printJson({ result, objects: outcomes.map(({ object, answer }) => ({ ...statusIn(object), answer })) })
  }
}

/** The name is only for the history, so a cluster that will not say holds up no rollback. */
const whoAmI = (api: KubeApi, signal: AbortSignal) =>
  api
    .request<{ status: { userInfo: { username: string } } }>(
      'POST',
      '/apis/authentication.k8s.io/v1/selfsubjectreviews',
      {
        body: { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' },
        signal,
      },
    )
    .then(({ status }) => status.userInfo.username)
    .catch(() => undefined)

/** One request of one object. */
class ClusterRequest {
  constructor(
    private readonly verb: Verb,
    private object: ClusterObject,
    private readonly around: { api: KubeApi; flags: SteerFlags; deadline: number; signal: AbortSignal },
  ) {}

  async run(by: string | undefined): Promise<Outcome> {
    const { flags, signal, deadline } = this.around
    const before = statusIn(this.object)
    const request = requestFor(this.verb, before, {
      to: flags.to,
      full: flags.full,
      token: flags.token,
      by,
      at: new Date().toISOString(),
    })
    try {
      if (!(await this.annotate(annotationsFor(request)))) return { result: 'error', object: this.object }
      const answer = await this.until(
        () => this.object.status?.answers?.find(({ id }) => id === request.id),
        Math.min(deadline, Date.now() + ANSWER_TIME),
      )
      const result = answer ? await this.follow(answer, before) : this.unanswered()
      return { result, object: this.object, answer }
    } catch (error) {
      if (!signal.aborted) throw error
      throw new Interrupted([
        `Interrupted. That does not take the request back. To follow it: ${this.watchCommand}`,
      ])
    }
  }

  private get watchCommand(): string {
    return commandFor('status --watch', this.object, this.around.flags)
  }

  private async annotate(annotations: Record<string, string | null>): Promise<boolean> {
    const { api, signal } = this.around
    const { kind, namespace } = this.object
    try {
      await api.request('PATCH', pathOf(this.object), {
        body: { metadata: { annotations } },
        merge: true,
        signal,
      })
      return true
    } catch (error) {
      if (!hasStatus(error, 403)) throw error
      const needed = `To ${this.verb} it you need the verb patch on ${pluralOf(kind)}.${GROUP} in namespace ${namespace}.`
      this.warn(`Nothing was asked of the operator. ${needed} ${(error as Error).message}`)
      return false
    }
  }

  private unanswered(): 'timeout' {
    const { reason, message } = statusIn(this.object)
    this.warn('No operator has answered. The request stays on the object, and is carried out when one does.')
    console.error(printable(`  Its last status: ${reason}. ${message}`))
    console.error('  To see whether one runs:  kubectl get pods -A -l app.kubernetes.io/name=evenkeel')
    return 'timeout'
  }

  private async follow(answer: Answer, before: ObjectStatus): Promise<Outcome['result']> {
    this.say(describeAnswer(answer))
    if (!answer.accepted) return 'refused'
    if (this.verb === 'rollback') return this.followRollback(before)
    if (this.verb !== 'pause') this.say(`To follow it: ${this.watchCommand}`)
    return 'done'
  }

  private async followRollback({ release, revisions }: ObjectStatus): Promise<Outcome['result']> {
    const { flags, deadline } = this.around
    const underWay = release && release.phase !== 'Waiting'
    const to =
      statusIn(this.object).release?.to ??
      flags.to?.trim() ??
      (underWay ? revisions.stable : revisions.previous)
    let told = ''
    const end = await this.until(() => {
      const now = statusIn(this.object)
      if (
        now.release?.phase !== 'RollingBack' ||
        now.state === 'Suspended' ||
        now.reason === 'RollbackFailed'
      )
        return now
      if (now.message !== told) this.warn(now.message)
      told = now.message
      return undefined
    }, deadline)
    if (!end) {
      this.say(
        `Stopped waiting after ${flags.timeout}. The rollback goes on. To follow it: ${this.watchCommand}`,
      )
      return 'timeout'
    }
    const done =
      end.release?.phase !== 'RollingBack' &&
      end.revisions.stable === to &&
      end.state !== 'Suspended' &&
      !NOT_ROLLED_BACK.includes(end.reason)
    if (!done) this.say(`The rollback has stopped. ${messageOf(end, flags)}`)
    // What it is still reconciling is the record of the rollback, which is of no interest.
    else
      this.say(`Revision ${to} is serving.${end.state === 'Reconciling' ? '' : ` ${messageOf(end, flags)}`}`)
    return done ? 'done' : 'stalled'
  }

  /** Reads the object until the test gives something, or the time is up. */
  private async until<T>(test: () => T | undefined, deadline: number): Promise<T | undefined> {
    const { api, signal } = this.around
    for (;;) {
      const found = test()
      if (found !== undefined || Date.now() >= deadline) return found
      await sleep(POLL, undefined, { signal })
      try {
        this.object = fromKube(this.object.kind, await api.request('GET', pathOf(this.object), { signal }))
      } catch (error) {
        // The operator goes on whether or not we can see it, so a dropped connection is waited out.
        if (error instanceof ApiError && error.status < 500 && error.status !== 429) throw error
      }
    }
  }

  private say(text: string): void {
    if (this.around.flags.output === 'text') console.log(printable(`${labelOf(this.object)}: ${text}`))
  }

  private warn(text: string): void {
    console.error(printable(`${labelOf(this.object)}: ${text}`))
  }
}
