import type {
  Deployment,
  DeploymentConfiguration,
  DeploymentLifecycleHook,
  DeploymentRolloutState,
  ServiceDeployment,
  ServiceDeploymentLifecycleStage,
  ServiceRevision,
  TaskDefinition,
} from '@aws-sdk/client-ecs'
import type { Place } from '../place.ts'
import { arnOf, MINUTE } from './common.ts'
import { type Pulled, reportedDigest } from './images.ts'
import type { TaskState } from './task.ts'

/** The fields that belong to a service revision. */
export const REVISION_FIELDS = [
  'taskDefinition',
  'capacityProviderStrategy',
  'launchType',
  'platformVersion',
  'loadBalancers',
  'serviceRegistries',
  'networkConfiguration',
  'serviceConnectConfiguration',
  'volumeConfigurations',
  'vpcLatticeConfigurations',
  'gatewayConnectors',
  'monitoring',
] as const

export type Revision = Pick<ServiceRevision, (typeof REVISION_FIELDS)[number]>

/** A stretch of a rollout that only time, or an answer to a hook, brings to an end. */
export interface Stage {
  name: ServiceDeploymentLifecycleStage
  lasts: number
  hook?: DeploymentLifecycleHook
}

const ALARM_BAKE = 5 * MINUTE
const HOOK_TIMEOUT_MINUTES = 24 * 60

export const keepsOldTasks = ({ strategy = 'ROLLING' }: DeploymentConfiguration): boolean =>
  strategy !== 'ROLLING'

/** What follows once the new tasks are healthy. Lambda hooks are taken to succeed at once. */
export function stagesOf(configuration: DeploymentConfiguration): Stage[] {
  const { strategy, linearConfiguration, canaryConfiguration, bakeTimeInMinutes = 0 } = configuration
  const pauses = (configuration.lifecycleHooks ?? [])
    .filter((hook) => hook.targetType === 'PAUSE')
    .map((hook) => ({
      name: 'POST_SCALE_UP' as const,
      lasts: (hook.timeoutConfiguration?.timeoutInMinutes ?? HOOK_TIMEOUT_MINUTES) * MINUTE,
      hook,
    }))
  const { stepPercent = 10, stepBakeTimeInMinutes = 6 } = linearConfiguration ?? {}
  const shifting = {
    ROLLING: 0,
    BLUE_GREEN: 0,
    LINEAR: (Math.ceil(100 / stepPercent) - 1) * stepBakeTimeInMinutes,
    CANARY: canaryConfiguration?.canaryBakeTimeInMinutes ?? 10,
  }[strategy ?? 'ROLLING']
  const baking = bakeTimeInMinutes * MINUTE || (configuration.alarms?.enable ? ALARM_BAKE : 0)
  const stages: Stage[] = [
    ...pauses,
    { name: 'PRODUCTION_TRAFFIC_SHIFT', lasts: shifting * MINUTE },
    { name: 'BAKE_TIME', lasts: baking },
  ]
  return stages.filter((stage) => stage.lasts > 0)
}

/** An entry of `deployments[]`, with the service revision that it runs and the record of its rollout. */
export class DeploymentState {
  readonly id: string
  readonly revisionArn: string
  readonly createdAt: number
  readonly record: ServiceDeployment
  /** By container. The first task to start fixes them for the rest. */
  readonly images = new Map<string, Pulled>()
  state: DeploymentRolloutState = 'IN_PROGRESS'
  reason: string
  failedTasks = 0
  launchFailures = 0
  /** The scheduler launches nothing for it before this. */
  notBefore = 0
  stages: Stage[] = []
  stageEndsAt?: number
  /** The alarms that were not already firing when it began. */
  alarms: string[] = []
  /** The deployment whose failure brought this one back. */
  undoes?: DeploymentState

  constructor(
    private readonly place: Place,
    /** `<cluster>/<service>`. */
    path: string,
    readonly revision: Revision,
    readonly definition: TaskDefinition,
  ) {
    const digits = () => place.id(19, '0123456789')
    const number = digits()
    this.id = `ecs-svc/${number}`
    this.revisionArn = arnOf(
      place,
      `service-revision/${path}/${place.is('ecsRevisionIdsDiffer') ? digits() : number}`,
    )
    this.createdAt = place.now()
    this.reason = `ECS deployment ${this.id} in progress.`
    this.record = {
      serviceDeploymentArn: arnOf(place, `service-deployment/${path}/${place.id(21)}`),
      serviceArn: arnOf(place, `service/${path}`),
      createdAt: new Date(this.createdAt),
      startedAt: new Date(this.createdAt),
      targetServiceRevision: { arn: this.revisionArn },
      status: 'IN_PROGRESS',
    }
  }

  conclude(status: ServiceDeployment['status'], statusReason = this.record.statusReason): void {
    Object.assign(this.record, { status, statusReason, finishedAt: new Date(this.place.now()) })
  }

  describe(primary: boolean, desiredCount: number, tasks: TaskState[], classic: boolean): Deployment {
    const { loadBalancers, serviceRegistries, monitoring, gatewayConnectors, ...shown } = this.revision
    const live = tasks.filter((task) => task.deployment === this && !task.ending)
    const runningCount = live.filter((task) => task.lastStatus === 'RUNNING').length
    return {
      ...shown,
      id: this.id,
      status: primary ? 'PRIMARY' : 'ACTIVE',
      platformVersion: shown.platformVersion === 'LATEST' ? '1.4.0' : shown.platformVersion,
      desiredCount: primary ? desiredCount : live.length,
      runningCount,
      pendingCount: live.length - runningCount,
      failedTasks: this.failedTasks,
      createdAt: new Date(this.createdAt),
      rolloutState: classic ? undefined : this.state,
      rolloutStateReason: classic ? undefined : this.reason,
    }
  }

  describeRecord(): ServiceDeployment {
    const stage = this.stageEndsAt === undefined ? undefined : this.stages[0]
    if (this.record.status !== 'IN_PROGRESS') return this.record
    return {
      ...this.record,
      lifecycleStage: stage?.name ?? 'SCALE_UP',
      lifecycleHookDetails: stage?.hook && [
        { hookId: `pause-${this.stages.length}`, targetType: 'PAUSE', status: 'AWAITING_ACTION' },
      ],
    }
  }

  describeRevision(): ServiceRevision {
    return {
      ...this.revision,
      serviceRevisionArn: this.revisionArn,
      serviceArn: this.record.serviceArn,
      createdAt: new Date(this.createdAt),
      containerImages: this.definition.containerDefinitions?.map(({ name = '', image }) => {
        const pulled = this.images.get(name)
        return { containerName: name, image, imageDigest: pulled && reportedDigest(this.place, pulled) }
      }),
    }
  }
}
