import type {
  DeploymentConfiguration,
  DeploymentLifecycleHook,
  ServiceDeploymentLifecycleStage,
} from '@aws-sdk/client-ecs'
import { MINUTE } from '../time.ts'

// What a service's `deploymentConfiguration` means for its rollouts.

export const defaultConfiguration = (daemon: boolean): DeploymentConfiguration => ({
  deploymentCircuitBreaker: { enable: false, rollback: false },
  maximumPercent: daemon ? 100 : 200,
  minimumHealthyPercent: daemon ? 0 : 100,
  strategy: 'ROLLING',
  bakeTimeInMinutes: 0,
})

/** Every strategy but a rolling one runs the new tasks beside the old. */
export const keepsOldTasks = ({ strategy = 'ROLLING' }: DeploymentConfiguration): boolean =>
  strategy !== 'ROLLING'

/** How many tasks may run at once. */
export function mostTasks(configuration: DeploymentConfiguration, desired: number): number {
  if (keepsOldTasks(configuration)) return Number.POSITIVE_INFINITY
  return Math.floor((desired * (configuration.maximumPercent ?? 200)) / 100)
}

const percentOf = (desired: number, percent = 100) => Math.ceil((desired * percent) / 100)

/** How many tasks must stay healthy throughout. */
export const fewestHealthy = (configuration: DeploymentConfiguration, desired: number): number =>
  percentOf(desired, configuration.minimumHealthyPercent)

/** What a deployment needs in order to complete: so many healthy tasks, and perhaps the old ones gone. */
export function successCriteria({ earlySuccessCriteria }: DeploymentConfiguration, desired: number) {
  const early = earlySuccessCriteria?.enable ? earlySuccessCriteria : undefined
  return {
    healthy: percentOf(desired, early?.healthyPercent),
    oldTasksGone: early?.sourceServiceRevisionCleanup !== 'DEFERRED',
  }
}

/** How many failed tasks trip the circuit breaker. */
export function breakerThreshold(
  { deploymentCircuitBreaker }: DeploymentConfiguration,
  desired: number,
): number {
  const { type = 'BOUNDED_PERCENT', value = 50 } = deploymentCircuitBreaker?.thresholdConfiguration ?? {}
  if (type === 'COUNT') return value
  const share = percentOf(desired, value)
  return type === 'UNBOUNDED_PERCENT' ? share : Math.min(200, Math.max(3, share))
}

/** A stretch of a rollout that only time, or an answer to a hook, brings to an end. */
export interface Stage {
  name: ServiceDeploymentLifecycleStage
  lasts: number
  hook?: DeploymentLifecycleHook
}

const ALARM_BAKE = 5 * MINUTE
const HOOK_TIMEOUT_MINUTES = 24 * 60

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
