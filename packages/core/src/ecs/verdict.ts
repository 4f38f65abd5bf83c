import type { Container, Deployment, Service, Task, TaskDefinition } from '@aws-sdk/client-ecs'
import { LRUCache } from 'lru-cache'
import type { Aws } from '../aws/aws.ts'
import { allPages } from '../aws/paging.ts'
import { SECOND } from '../clock.ts'
import { nameIn, readTaskDefinition } from './read.ts'
import { ecs } from './services.ts'

// ECS's circuit breaker is slow, misses some crash loops, and blames a release for a lack of capacity.
// This reads the stopped tasks themselves.

/** Why a task stopped, where that says something about its revision or its surroundings. */
export interface Stop {
  /**
   * `certain`: no other task can do better. `likely`: the revision's fault, unless it is a one-off.
   * `passing`: a launch failed on something that may heal, such as a timeout or a new permission.
   */
  blame: 'certain' | 'likely' | 'passing'
  /** A status reason, such as `ContainerCrashed`. */
  reason: string
  /** With container, exit code, ECS's reason and log stream, as far as they are known. */
  message: string
}

export interface Verdict {
  failed: boolean
  /** How many tasks failed by the revision's fault. */
  faults: number
  threshold: number
  /** The most telling stop. */
  cause?: Stop
}

const CONFIRMED_MISSING_IMAGE = /: not found|manifest unknown|manifest for \S+ not found|name unknown/i
const CONFIRMED_MISSING_SECRET =
  /ResourceNotFoundException.*secret|can't find the specified secret|invalid (ssm )?parameters|did not contain json key|marked for deletion/i
const MAY_HEAL =
  /time(d)? ?out|deadline exceeded|connection (issue|reset|refused)|AccessDenied|not authorized|unable to assume|403 Forbidden|toomanyrequests|too many requests|rate (limit|exceeded)|throttl|capacity|RESOURCE:|InternalError|network interface|unavailable/i

/** Two, so that one flaky task sinks nothing, and a tenth of a larger service. */
export const defaultThreshold = (desiredCount: number): number => Math.max(2, Math.ceil(desiredCount / 10))

/** `undefined` for a stop that says nothing: Spot, scale-in, maintenance or somebody's StopTask. */
export function explainStop(task: Task, definition?: TaskDefinition): Stop | undefined {
  const { stopCode, stoppedReason = '', containers = [] } = task
  const about = (container: Container | undefined, what: string) =>
    `${container ? `container ${container.name}` : 'a task'} ${what}${logsOf(task, container, definition)}`

  if (stopCode === 'UserInitiated') return undefined
  const awaitsReplacement = task.desiredStatus === 'RUNNING' && task.healthStatus === 'UNHEALTHY'
  if (awaitsReplacement || /failed .*health checks/i.test(stoppedReason)) {
    const sick =
      containers.find((each) => each.healthStatus === 'UNHEALTHY') ?? essentials(task, definition)[0]
    return {
      blame: 'likely',
      reason: 'HealthCheckFailed',
      message: about(sick, `was unhealthy (${stoppedReason || 'its health check failed'})`),
    }
  }
  if (stopCode === 'TaskFailedToStart') return explainLaunch(task)
  if (stopCode !== 'EssentialContainerExited') return undefined

  const culprit = culpritOf(task, definition)
  const why = culprit?.reason ?? stoppedReason
  const code = culprit?.exitCode === undefined ? '' : ` with code ${culprit.exitCode}`
  const reason = /OutOfMemory/.test(why) ? 'OutOfMemory' : 'ContainerCrashed'
  return { blame: 'likely', reason, message: about(culprit, `exited${code} (${why})`) }
}

function explainLaunch({ stoppedReason = '', containers = [] }: Task): Stop {
  // On EC2 the task's reason is a bare "Task failed to start", and the container has the detail.
  const container =
    containers.find((each) => each.reason) ??
    containers.find((each) => each.image && stoppedReason.includes(each.image))
  const why = container?.reason ?? stoppedReason
  const message = `${container ? `container ${container.name}` : 'a task'} could not start (${why})`
  if (/CannotPull/.test(why) && CONFIRMED_MISSING_IMAGE.test(why))
    return { blame: 'certain', reason: 'ImageMissing', message }
  if (CONFIRMED_MISSING_SECRET.test(why)) return { blame: 'certain', reason: 'SecretMissing', message }
  return { blame: MAY_HEAL.test(why) ? 'passing' : 'likely', reason: 'TaskFailedToStart', message }
}

function essentials({ containers = [] }: Task, definition?: TaskDefinition): Container[] {
  const optional = definition?.containerDefinitions?.filter((each) => each.essential === false) ?? []
  return containers.filter((container) => !optional.some(({ name }) => name === container.name))
}

/** Once one container has exited ECS stops the others, which then show 0, 137 or 143. */
function culpritOf(task: Task, definition?: TaskDefinition): Container | undefined {
  const exited = essentials(task, definition).filter((each) => each.exitCode !== undefined || each.reason)
  return (
    exited.find((each) => each.reason) ??
    exited.find(({ exitCode = 0 }) => ![0, 137, 143].includes(exitCode)) ??
    exited.find(({ exitCode }) => exitCode !== 143) ??
    exited[0]
  )
}

function logsOf(task: Task, container: Container | undefined, definition?: TaskDefinition): string {
  const id = nameIn(task.taskArn ?? '')
  const logging = definition?.containerDefinitions?.find(
    ({ name }) => name === container?.name,
  )?.logConfiguration
  const { 'awslogs-group': group, 'awslogs-stream-prefix': prefix } = logging?.options ?? {}
  const stream = prefix ? `${prefix}/${container?.name}/${id}` : container?.runtimeId
  return logging?.logDriver === 'awslogs' && stream ? `; log stream ${stream} in ${group}` : `; task ${id}`
}

export function judge(stops: Stop[], threshold: number): Verdict {
  const first = (blame: Stop['blame']) => stops.find((each) => each.blame === blame)
  const faults = stops.filter((each) => each.blame !== 'passing').length
  const failed = first('certain') !== undefined || faults >= threshold
  return { failed, faults, threshold, cause: first('certain') ?? first('likely') ?? first('passing') }
}

const oldestFirst = (a: Task, b: Task) =>
  Number(a.createdAt) - Number(b.createdAt) || String(a.taskArn).localeCompare(String(b.taskArn))

async function describeTasks(aws: Aws, cluster: string, arns: string[]): Promise<Task[]> {
  const tasks: Task[] = []
  for (let start = 0; start < arns.length; start += 100) {
    const answer = await aws.use(ecs).describeTasks({ cluster, tasks: arns.slice(start, start + 100) })
    tasks.push(...(answer.tasks ?? []))
  }
  return tasks
}

/** The stopped tasks of a service, the oldest first. ECS keeps them for about an hour. */
export async function readStoppedTasks(aws: Aws, cluster: string, serviceName: string): Promise<Task[]> {
  // `startedBy` cannot be combined with another filter, and alone it lists only running tasks.
  const arns = await allPages(async (nextToken) => {
    const answer = await aws.use(ecs).listTasks({ cluster, serviceName, desiredStatus: 'STOPPED', nextToken })
    return [answer.taskArns, answer.nextToken]
  })
  const settled = aws.keep('stopped ECS tasks', () => new LRUCache<string, Task>({ max: 2000 }))
  const tasks = arns.flatMap((arn) => settled.get(arn) ?? [])
  const unread = arns.filter((arn) => !settled.has(arn))
  for (const { attachments, attributes, overrides, ...task } of await describeTasks(aws, cluster, unread)) {
    tasks.push(task)
    if (task.lastStatus === 'STOPPED') settled.set(task.taskArn ?? '', task)
  }
  return tasks.sort(oldestFirst)
}

/** ECS may start a replacement before it stops an UNHEALTHY task, or stop such tasks one by one. */
async function readUnhealthyTasks(aws: Aws, service: Service, startedBy: string): Promise<Task[]> {
  const { clusterArn = '', deployments, events = [], healthCheckGracePeriodSeconds: grace = 0 } = service
  const { runningCount, taskDefinition = '' } = deployments?.find(({ id }) => id === startedBy) ?? {}
  if (!runningCount || !(await hasHealthCheck(aws, taskDefinition))) return []
  const cluster = nameIn(clusterArn)
  const arns = await allPages(async (nextToken) => {
    const answer = await aws.use(ecs).listTasks({ cluster, startedBy, nextToken })
    return [answer.taskArns, answer.nextToken]
  })
  // In its grace period a task may yet recover. The latest event is all that shows AWS's clock.
  const pastGrace = ({ startedAt }: Task) =>
    grace === 0 || Number(events[0]?.createdAt) - Number(startedAt) > grace * SECOND
  const tasks = await describeTasks(aws, cluster, arns)
  return tasks.filter((task) => task.healthStatus === 'UNHEALTHY' && pastGrace(task)).sort(oldestFirst)
}

async function hasHealthCheck(aws: Aws, arn: string): Promise<boolean> {
  const known = aws.keep(
    'task definitions with health checks',
    () => new LRUCache<string, boolean>({ max: 2000 }),
  )
  const registered = known.has(arn) ? undefined : await readTaskDefinition(aws, arn)
  if (registered)
    known.set(arn, !!registered.definition.containerDefinitions?.some((each) => each.healthCheck))
  return known.get(arn) ?? false
}

/** Judges some tasks of one task definition. */
export async function judgeTasks(aws: Aws, tasks: Task[], threshold: number): Promise<Verdict> {
  const telling = tasks.filter((task) => explainStop(task))
  const arn = telling[0]?.taskDefinitionArn
  const registered = arn ? await readTaskDefinition(aws, arn) : undefined
  return judge(
    telling.flatMap((task) => explainStop(task, registered?.definition) ?? []),
    threshold,
  )
}

/** Judges one deployment, which need not be in `deployments[]` any longer. */
export async function readVerdict(
  aws: Aws,
  service: Service,
  deploymentId: string,
  threshold = defaultThreshold(service.desiredCount ?? 0),
): Promise<Verdict> {
  const [stopped, unhealthy] = await Promise.all([
    readStoppedTasks(aws, nameIn(service.clusterArn ?? ''), service.serviceName ?? ''),
    readUnhealthyTasks(aws, service, deploymentId),
  ])
  // A task that stops between the two reads is in both.
  const tasks = [
    ...stopped,
    ...unhealthy.filter((task) => !stopped.some(({ taskArn }) => taskArn === task.taskArn)),
  ]
  return judgeTasks(
    aws,
    tasks.filter((task) => task.startedBy === deploymentId),
    threshold,
  )
}

/** "2 tasks failed: container app exited with code 1 (...); log stream ...". */
export const describeVerdict = ({ faults, cause }: Verdict): string =>
  `${faults > 1 ? `${faults} tasks failed: ` : ''}${cause?.message ?? 'no task has failed'}`

/** ECS's own words, while its latest news since `since` is that it has nowhere to put a task. */
export function capacityShortage(
  { events = [] }: Service,
  since?: Deployment['createdAt'],
): string | undefined {
  const latest = events.find(({ message = '' }) =>
    /unable to place a task|has started \d+ tasks/.test(message),
  )
  if (!latest?.message || Number(latest.createdAt) < Number(since ?? 0)) return undefined
  // A failed pull is announced in the same words.
  const [, words] = /(unable to place a task.*)/s.exec(latest.message) ?? []
  return words && !/CannotPull|ResourceInitializationError/.test(words) ? words : undefined
}
