import type { DeploymentConfiguration, Service, ServiceEvent, TaskDefinition } from '@aws-sdk/client-ecs'
import type { Place } from '../place.ts'
import { during, MINUTE, SECOND, TIMINGS } from './common.ts'
import { DeploymentState, keepsOldTasks, type Revision, stagesOf } from './deployment.ts'
import { type Supervisor, TaskState } from './task.ts'

/** What goes on around a service, for tests to set. */
export interface Conditions {
  /** No task can be placed before this time. */
  capacityFrom: number
  /** Words such as `crash` or `slow`: each of the next tasks takes one, and behaves by it. */
  mishaps: string[]
  /** The container instances that a DAEMON service runs on. */
  instances: number
  isFiring(alarm: string): boolean
}

const PLACEMENT_RETRY = 30 * SECOND
const ALARM_POLL = 30 * SECOND
const LONGEST_BACKOFF = 15 * MINUTE
const STOPPED_TASKS_KEPT = 60 * MINUTE

/** ECS's scheduler, for one service: it launches and replaces tasks, and completes or fails deployments. */
export class Scheduler implements Supervisor {
  /** As in `deployments[]`: the PRIMARY first. */
  deployments: DeploymentState[] = []
  /** Every deployment there has been, the newest first. */
  readonly history: DeploymentState[] = []
  tasks: TaskState[] = []
  events: ServiceEvent[] = []
  private lastCompleted?: DeploymentState
  private readonly wakings = new Set<number>()

  constructor(
    readonly place: Place,
    readonly cluster: string,
    readonly name: string,
    /** The fields that no deployment depends on. */
    readonly settings: Service,
    private readonly conditions: Conditions,
  ) {}

  get primary(): DeploymentState {
    return this.deployments[0] ?? (this.history[0] as DeploymentState)
  }

  get desired(): number {
    const { schedulingStrategy, desiredCount = 0, status } = this.settings
    if (status !== 'ACTIVE') return 0
    return schedulingStrategy === 'DAEMON' ? this.conditions.instances : desiredCount
  }

  get live(): TaskState[] {
    return this.tasks.filter((task) => !task.ending)
  }

  private get configuration(): DeploymentConfiguration {
    return this.settings.deploymentConfiguration ?? {}
  }

  gracePeriod = () => (this.settings.healthCheckGracePeriodSeconds ?? 0) * SECOND
  nextMishap = () => this.conditions.mishaps.shift()

  /** Supersedes whatever is in flight. */
  deploy(revision: Revision, definition: TaskDefinition): void {
    const { place, configuration, conditions } = this
    for (const earlier of this.history.filter((each) => /IN_PROGRESS$/.test(each.record.status ?? '')))
      earlier.conclude('STOPPED', 'Replaced by a newer service deployment.')
    const next = new DeploymentState(place, `${this.cluster}/${this.name}`, revision, definition)
    next.record.sourceServiceRevisions = this.deployments.map((each) => ({ arn: each.revisionArn }))
    next.record.deploymentConfiguration = configuration
    next.notBefore = place.now() + during(place, TIMINGS.schedule)
    next.stages = this.lastCompleted ? stagesOf(configuration) : []
    const watched = configuration.alarms?.enable ? (configuration.alarms.alarmNames ?? []) : []
    next.alarms = watched.some((alarm) => conditions.isFiring(alarm)) ? [] : watched
    this.deployments.unshift(next)
    this.history.unshift(next)
    this.wake(next.notBefore - place.now())
  }

  /** Ends the PRIMARY deployment, and if asked revives the last COMPLETED one under its old id. */
  abort(cause: string, reason: string, rollback: boolean): void {
    const { primary: failed, lastCompleted: target, place } = this
    Object.assign(failed, { state: 'FAILED', reason: `ECS deployment ${cause}: ${reason}` })
    this.tell(`(deployment ${failed.id}) deployment failed: ${reason}`)
    const because = {
      'circuit breaker': 'the circuit breaker threshold was exceeded',
      alarm: 'an alarm was triggered',
    }[cause]
    if (failed.undoes) failed.undoes.conclude('ROLLBACK_FAILED')
    else if (!rollback || !target) {
      const status = rollback ? 'ROLLBACK_FAILED' : 'STOPPED'
      failed.conclude(status, `Service deployment stopped because ${because ?? 'it was requested'}.`)
    } else {
      const statusReason = `Service deployment rolled back because ${because ?? 'it was requested'}.`
      const details = {
        reason: statusReason,
        startedAt: new Date(place.now()),
        serviceRevisionArn: target.revisionArn,
      }
      Object.assign(failed.record, { status: 'ROLLBACK_IN_PROGRESS', statusReason, rollback: details })
      Object.assign(target, { state: 'IN_PROGRESS', undoes: failed, failedTasks: 0, alarms: [] })
      target.reason = `ECS deployment ${cause}: rolling back to deploymentId ${target.id}.`
      this.deployments = [target, ...this.deployments.filter((each) => each !== target)]
      this.tell(`rolling back to deployment ${target.id}.`)
    }
    this.wake(during(place, TIMINGS.schedule))
  }

  /** Ends the stage that the PRIMARY deployment is in. */
  resume(): void {
    this.primary.stages.shift()
    this.primary.stageEndsAt = undefined
    this.wake(0)
  }

  onHealthy({ deployment }: TaskState): void {
    if (this.configuration.deploymentCircuitBreaker?.resetOnHealthyTask !== false) deployment.failedTasks = 0
    deployment.launchFailures = 0
    this.wake(0)
  }

  onStopped(task: TaskState): void {
    const { place } = this
    place.after(STOPPED_TASKS_KEPT, () => {
      this.tasks = this.tasks.filter((each) => each !== task)
    })
    this.wake(0)
    if (task.holdsSlot) place.after(during(place, TIMINGS.notice), () => this.notice(task))
  }

  wake(ms: number): void {
    const at = this.place.now() + ms
    if (this.wakings.has(at)) return
    this.wakings.add(at)
    this.place.after(ms, () => {
      this.wakings.delete(at)
      this.reconcile()
    })
  }

  private tell(what: string): void {
    const { place, name } = this
    const event = { id: place.id(32), createdAt: new Date(place.now()), message: `(service ${name}) ${what}` }
    this.events = [event, ...this.events.slice(0, 99)]
  }

  private notice(task: TaskState): void {
    const { deployment, ending } = task
    task.holdsSlot = false
    if (ending?.failure === 'launch') {
      const backoff = Math.min(LONGEST_BACKOFF, 10 * SECOND * 2 ** deployment.launchFailures++)
      deployment.notBefore = this.place.now() + backoff
      this.tell(`was unable to place a task. Reason: ${ending.reason}.`)
    }
    if (ending?.failure !== 'crash' || !this.place.is('ecsBreakerMissesCrashes')) this.count(deployment)
    this.wake(0)
  }

  private count(deployment: DeploymentState): void {
    if (deployment !== this.primary || deployment.state !== 'IN_PROGRESS') return
    const {
      enable,
      rollback = false,
      thresholdConfiguration,
    } = this.configuration.deploymentCircuitBreaker ?? {}
    const { type = 'BOUNDED_PERCENT', value = 50 } = thresholdConfiguration ?? {}
    const share = Math.ceil((this.desired * value) / 100)
    const threshold = {
      COUNT: value,
      UNBOUNDED_PERCENT: share,
      BOUNDED_PERCENT: Math.min(200, Math.max(3, share)),
    }[type]
    const failureCount = ++deployment.failedTasks
    if (!enable) return
    const tripped = failureCount >= threshold
    deployment.record.deploymentCircuitBreaker = {
      status: tripped ? 'TRIGGERED' : 'MONITORING',
      failureCount,
      threshold,
    }
    if (tripped) this.abort('circuit breaker', 'tasks failed to start.', rollback)
  }

  private reconcile(): void {
    const { primary, settings } = this
    if (settings.status === 'INACTIVE') return
    this.watchAlarms(primary)
    if (primary !== this.primary) return
    this.retire(primary)
    if (primary.state !== 'FAILED') this.launch(primary)
    const occupied = new Set(this.tasks.filter((task) => !task.stoppedAt).map((task) => task.deployment))
    this.deployments = this.deployments.filter((each) => each === primary || occupied.has(each))
    if (settings.status === 'DRAINING' && occupied.size === 0) {
      settings.status = 'INACTIVE'
      this.deployments = []
    } else if (primary.state === 'IN_PROGRESS' && settings.status === 'ACTIVE') this.advance(primary)
    if (primary.state === 'COMPLETED') this.announceSteadyState()
  }

  private watchAlarms(primary: DeploymentState): void {
    if (primary.state !== 'IN_PROGRESS' || primary.alarms.length === 0) return
    const triggeredAlarmNames = primary.alarms.filter((alarm) => this.conditions.isFiring(alarm))
    if (triggeredAlarmNames.length > 0) {
      primary.record.alarms = { status: 'TRIGGERED', alarmNames: primary.alarms, triggeredAlarmNames }
      this.abort('alarm', 'alarm detected.', this.configuration.alarms?.rollback === true)
    } else this.wake(ALARM_POLL - (this.place.now() % ALARM_POLL))
  }

  /** How many tasks may run at once. */
  private get ceiling(): number {
    if (keepsOldTasks(this.configuration)) return Number.POSITIVE_INFINITY
    return Math.floor((this.desired * (this.configuration.maximumPercent ?? 200)) / 100)
  }

  private retire(primary: DeploymentState): void {
    const { desired, configuration } = this
    const stop = (tasks: TaskState[], count = tasks.length) => {
      const reason = `Scaling activity initiated by (deployment ${primary.id})`
      for (const task of tasks.slice(0, Math.max(0, count)))
        task.stop({ stopCode: 'ServiceSchedulerInitiated', reason })
    }
    const own = this.live.filter((task) => task.deployment === primary)
    stop(own.toReversed(), own.length - desired)
    stop(this.live.filter((task) => task.deployment !== primary && (!task.healthy || desired === 0)))
    if (primary.state === 'FAILED' || (keepsOldTasks(configuration) && primary.stages.length > 0)) return

    const healthy = this.live.filter((task) => task.healthy)
    const floor = Math.ceil((desired * (configuration.minimumHealthyPercent ?? 100)) / 100)
    const wantedRoom = desired - own.length - (this.ceiling - this.live.length)
    const spare = Math.max(healthy.length - desired, Math.min(wantedRoom, healthy.length - floor))
    stop(
      healthy.filter((task) => task.deployment !== primary),
      spare,
    )
  }

  private launch(primary: DeploymentState): void {
    const { place } = this
    const slots = this.tasks.filter((task) => task.holdsSlot && (task.deployment === primary || !task.ending))
    const own = slots.filter((task) => task.deployment === primary)
    const count = Math.min(this.desired - own.length, this.ceiling - slots.length)
    if (count <= 0) return
    if (place.now() < primary.notBefore) this.wake(primary.notBefore - place.now())
    else if (place.now() < this.conditions.capacityFrom) {
      this.tell(
        'was unable to place a task. Reason: Capacity is unavailable at this time. Please try again later or in a different availability zone.',
      )
      primary.notBefore = place.now() + PLACEMENT_RETRY
      this.wake(PLACEMENT_RETRY)
      if (place.is('ecsBreakerCountsPlacement')) this.count(primary)
    } else {
      for (let index = 0; index < count; index++) this.tasks.push(new TaskState(this, primary))
      this.tell(`has started ${count} tasks.`)
    }
  }

  private advance(primary: DeploymentState): void {
    const { place } = this
    const early = this.configuration.earlySuccessCriteria?.enable
      ? this.configuration.earlySuccessCriteria
      : {}
    const { healthyPercent = 100, sourceServiceRevisionCleanup } = early as NonNullable<
      DeploymentConfiguration['earlySuccessCriteria']
    >
    const healthy = this.live.filter((task) => task.deployment === primary && task.healthy)
    if (healthy.length < Math.ceil((this.desired * healthyPercent) / 100)) return

    const [stage] = primary.stages
    if (stage && primary.stageEndsAt === undefined) {
      primary.stageEndsAt = place.now() + stage.lasts
      this.wake(stage.lasts)
    } else if (stage && place.now() >= (primary.stageEndsAt ?? 0)) {
      if (stage.hook && stage.hook.timeoutConfiguration?.action !== 'CONTINUE')
        this.abort('hook', 'timed out.', true)
      else this.resume()
    }
    if (stage || (this.deployments.length > 1 && sourceServiceRevisionCleanup !== 'DEFERRED')) return

    Object.assign(primary, { state: 'COMPLETED', reason: `ECS deployment ${primary.id} completed.` })
    if (primary.undoes) primary.undoes.conclude('ROLLBACK_SUCCESSFUL')
    else primary.conclude('SUCCESSFUL')
    primary.undoes = undefined
    this.lastCompleted = primary
    this.tell(`(deployment ${primary.id}) deployment completed.`)
  }

  private announceSteadyState(): void {
    const { live, desired, deployments, events } = this
    const steady = deployments.length === 1 && live.length === desired && live.every((task) => task.healthy)
    if (steady && !events[0]?.message?.includes('steady state')) this.tell('has reached a steady state.')
  }
}
