import type { CreateServiceRequest, ECS, RegisterTaskDefinitionRequest } from '@aws-sdk/client-ecs'
import { ecs } from '../ecs/ecs.ts'
import { fail } from '../service.ts'
import { call, type Job, type Provider, replacedBy, typed, until, type Work } from './provider.ts'

const POLL = 30_000
/** How long CloudFormation waits for a service that does not settle. */
const PATIENCE = 3 * 3_600_000

const api = (job: Job) => call<ECS>(job.place.get(ecs).operations)

/** ECS spells in camel case what templates spell with a capital. The keys of these maps are the user's. */
const MAPS = ['Options', 'DockerLabels']

function camel(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(camel)
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key.replace(/^./, (first) => first.toLowerCase()),
      MAPS.includes(key) ? each : camel(each),
    ]),
  )
}

const inputOf = <Input>({ resource }: Job) => camel(typed(resource.properties)) as Input

export const cluster: Provider = {
  replaces: replacedBy('ClusterName'),
  *create(job) {
    const clusterName = String(job.resource.properties.ClusterName ?? job.generatedName)
    job.identify(clusterName, { Arn: api(job).createCluster({ clusterName }).cluster?.clusterArn })
    yield 3000
  },
  *delete(job) {
    yield 2000
    api(job).deleteCluster({ cluster: job.resource.physicalId })
  },
}

export const taskDefinition: Provider = {
  replaces: (property) => (property === 'Tags' ? 'Never' : 'Always'),
  *create(job) {
    yield 1000
    const { family = job.generatedName, cpu, memory, ...input } = inputOf<RegisterTaskDefinitionRequest>(job)
    const sizes = { cpu: cpu && String(cpu), memory: memory && String(memory) }
    const arn = api(job).registerTaskDefinition({ ...input, ...sizes, family }).taskDefinition
      ?.taskDefinitionArn
    job.identify(String(arn), { TaskDefinitionArn: arn })
    yield 1000
  },
  *delete(job) {
    yield 1000
    api(job).deregisterTaskDefinition({ taskDefinition: job.resource.physicalId })
  },
}

function locate({ resource }: Job) {
  const [, cluster, service = ''] = resource.physicalId?.split('/') ?? []
  return { cluster, service }
}

const describe = (job: Job) => job.place.get(ecs).service(locate(job).cluster, locate(job).service).describe()

/** Waits for the deployment that is primary now. The circuit breaker's rollback counts as a failure. */
function* stabilise(job: Job): Work {
  const id = describe(job).deployments?.[0]?.id
  const deadline = job.place.now() + PATIENCE
  yield* until(POLL, () => {
    const [primary] = describe(job).deployments ?? []
    if (primary?.id !== id || primary?.rolloutState === 'FAILED')
      fail(
        'GeneralServiceException',
        "Error occurred during operation 'ECS Deployment Circuit Breaker was triggered'.",
      )
    if (job.place.now() > deadline) fail('NotStabilized', 'Exceeded attempts to wait')
    return primary?.rolloutState === 'COMPLETED'
  })
}

export const service: Provider = {
  replaces: replacedBy('Cluster', 'ServiceName', 'LaunchType', 'SchedulingStrategy', 'Role'),
  *create(job) {
    yield 1000
    const { serviceName = job.generatedName, ...input } = inputOf<CreateServiceRequest>(job)
    const desiredCount = input.desiredCount ?? (input.schedulingStrategy === 'DAEMON' ? undefined : 1)
    const arn = api(job).createService({ ...input, serviceName, desiredCount }).service?.serviceArn
    job.identify(String(arn), { Name: serviceName, ServiceArn: arn })
    yield* stabilise(job)
  },
  *update(job) {
    yield 1000
    const { serviceName, launchType, schedulingStrategy, role, tags, ...input } =
      inputOf<CreateServiceRequest>(job)
    api(job).updateService({ ...input, ...locate(job) })
    yield* stabilise(job)
  },
  *delete(job) {
    if (describe(job).status === 'ACTIVE') api(job).deleteService({ ...locate(job), force: true })
    yield* until(POLL, () => describe(job).status === 'INACTIVE')
  },
}
