import { isDeepStrictEqual } from 'node:util'
import type {
  CreateServiceRequest,
  DeploymentConfiguration,
  LoadBalancer,
  PlacementStrategy,
  Service,
  Tag,
  TaskDefinition,
  UpdateServiceRequest,
} from '@aws-sdk/client-ecs'
import { digestOf } from '../ecr/ecr.ts'
import type { Place } from '../place.ts'
import { fail } from '../service.ts'
import { arnOf, given, invalid, SECOND, shuffled, withTags } from './common.ts'
import { type DeploymentState, REVISION_FIELDS, type Revision } from './deployment.ts'
import { type Conditions, Scheduler } from './scheduler.ts'
import type { TaskDefinitions } from './task-definitions.ts'

/** How long a new service deployment stays out of listings. */
const LISTING_LAG = 3 * SECOND

/** What is really answering requests. */
export interface Serving {
  /** `family:revision` of each task definition with a healthy task. */
  taskDefinitions: string[]
  /** Their images, as written. */
  images: string[]
  digests: string[]
  healthy: number
  desired: number
}

function split<Input extends Revision>(input: Input): [Revision, Omit<Input, keyof Revision>] {
  const entries = Object.entries(given(input))
  const part = (wanted: boolean) =>
    Object.fromEntries(
      entries.filter(([name]) => REVISION_FIELDS.includes(name as keyof Revision) === wanted),
    )
  return [part(true), part(false) as Omit<Input, keyof Revision>]
}

const defaultConfiguration = (daemon: boolean): DeploymentConfiguration => ({
  deploymentCircuitBreaker: { enable: false, rollback: false },
  maximumPercent: daemon ? 100 : 200,
  minimumHealthyPercent: daemon ? 0 : 100,
  strategy: 'ROLLING',
  bakeTimeInMinutes: 0,
})

function swapped(balancer: LoadBalancer): LoadBalancer {
  const { targetGroupArn: main, advancedConfiguration: advanced } = balancer
  const targetGroupArn = advanced?.alternateTargetGroupArn
  return targetGroupArn
    ? { ...balancer, targetGroupArn, advancedConfiguration: { ...advanced, alternateTargetGroupArn: main } }
    : balancer
}

const asShown = ({ type, field }: PlacementStrategy): PlacementStrategy => ({
  type,
  field: type === 'binpack' ? field?.toUpperCase() : field === 'host' ? 'instanceId' : field,
})

/** One service: what its calls accept, fill in and give back. */
export class ServiceState {
  readonly scheduler: Scheduler
  readonly clientToken?: string
  tags: Tag[]

  constructor(
    private readonly place: Place,
    private readonly definitions: TaskDefinitions,
    conditions: Conditions,
    cluster: string,
    input: CreateServiceRequest,
  ) {
    const [revision, { tags, clientToken, role, cluster: _, serviceName = '', ...settings }] = split(input)
    const daemon = settings.schedulingStrategy === 'DAEMON'
    if (daemon && settings.desiredCount !== undefined)
      invalid('The daemon scheduling strategy does not support a desired count for services.')
    if (!daemon && settings.desiredCount === undefined) invalid('DesiredCount is missing.')
    if (revision.launchType && revision.capacityProviderStrategy?.length)
      invalid('Specifying both a launch type and capacity provider strategy is not supported.')
    this.clientToken = clientToken
    this.tags = withTags([], tags)
    const iam = `arn:aws:iam::${place.account}:role`
    const all: Service = {
      schedulingStrategy: 'REPLICA',
      deploymentController: { type: 'ECS' },
      placementConstraints: [],
      placementStrategy: [],
      healthCheckGracePeriodSeconds: 0,
      enableECSManagedTags: false,
      enableExecuteCommand: false,
      propagateTags: 'NONE',
      availabilityZoneRebalancing: daemon ? 'DISABLED' : 'ENABLED',
      ...settings,
      deploymentConfiguration: { ...defaultConfiguration(daemon), ...settings.deploymentConfiguration },
      serviceName,
      serviceArn: arnOf(place, `service/${cluster}/${serviceName}`),
      clusterArn: arnOf(place, `cluster/${cluster}`),
      roleArn: role?.startsWith('arn:')
        ? role
        : `${iam}/${role ?? 'aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS'}`,
      status: 'ACTIVE',
      createdAt: new Date(place.now()),
    }
    this.scheduler = new Scheduler(place, cluster, serviceName, all, conditions)
    const launchType = revision.capacityProviderStrategy?.length ? undefined : (revision.launchType ?? 'EC2')
    const complete = this.complete({ ...revision, launchType })
    this.scheduler.deploy(complete, this.runnable(complete))
  }

  get status(): string | undefined {
    return this.scheduler.settings.status
  }

  /** The service deployments that listings show, the newest first. */
  get listed(): DeploymentState[] {
    return this.scheduler.history.filter((each) => each.createdAt <= this.place.now() - LISTING_LAG)
  }

  update(input: UpdateServiceRequest): void {
    const { scheduler, place } = this
    const { settings, primary } = scheduler
    if (this.status !== 'ACTIVE') fail('ServiceNotActiveException', 'Service was not ACTIVE.')
    const [changed, { cluster, service, forceNewDeployment, deploymentConfiguration, ...rest }] = split(input)
    const daemon = settings.schedulingStrategy === 'DAEMON'
    if (daemon && rest.desiredCount !== undefined)
      invalid('The daemon scheduling strategy does not support a desired count for services.')
    if (settings.deploymentController?.type !== 'ECS' && changed.taskDefinition)
      invalid('Unable to update task definition on services with a CODE_DEPLOY deployment controller.')

    const revision = this.complete({ ...primary.revision, ...changed })
    const differing = REVISION_FIELDS.filter(
      (name) => !isDeepStrictEqual(revision[name], primary.revision[name]),
    )
    if (differing.includes('capacityProviderStrategy') && !forceNewDeployment)
      invalid(
        'When switching from launch type to capacity provider strategy on an existing service, or making a change to a capacity provider strategy on a service that is already using one, you must force a new deployment.',
      )
    const deploys =
      forceNewDeployment ||
      differing.some((name) => name !== 'monitoring' || place.is('ecsMonitoringStartsDeployment')) ||
      (place.is('ecsRedeploysIdenticalValues') && Object.keys(changed).length > 0)
    const definition =
      deploys && this.runnable(revision, !changed.taskDefinition && !place.is('ecsRefusesInactiveRedeploys'))

    Object.assign(settings, rest)
    if (deploymentConfiguration) {
      const merges = place.is('ecsMergesDeploymentConfiguration')
      const base = merges ? settings.deploymentConfiguration : defaultConfiguration(daemon)
      settings.deploymentConfiguration = { ...base, ...deploymentConfiguration }
    }
    if (definition) scheduler.deploy(revision, definition)
    else primary.revision.monitoring = revision.monitoring
    scheduler.wake(SECOND)
  }

  delete(force = false): void {
    const { settings } = this.scheduler
    if (this.status !== 'ACTIVE') return
    if (!force && settings.schedulingStrategy !== 'DAEMON' && this.scheduler.desired > 0)
      invalid('The service cannot be stopped while it is scaled above 0.')
    settings.status = 'DRAINING'
    this.scheduler.wake(10 * SECOND)
  }

  describe(withTags = true): Service {
    const { settings, primary, deployments, desired, tasks, live, events } = this.scheduler
    const { taskDefinition, launchType, capacityProviderStrategy, platformVersion } = primary.revision
    const { networkConfiguration, loadBalancers, serviceRegistries } = primary.revision
    const swaps = this.place.is('ecsSwapsTargetGroups') && this.scheduler.history.length % 2 === 0
    const stateless =
      settings.deploymentController?.type !== 'ECS' || loadBalancers?.some((each) => !each.targetGroupArn)
    const runningCount = live.filter((task) => task.lastStatus === 'RUNNING').length
    return {
      ...settings,
      ...{ taskDefinition, launchType, capacityProviderStrategy, platformVersion },
      ...{ networkConfiguration, serviceRegistries },
      placementStrategy: settings.placementStrategy?.map(asShown),
      loadBalancers: swaps ? loadBalancers?.map(swapped) : loadBalancers,
      platformFamily: platformVersion && 'Linux',
      desiredCount: desired,
      runningCount,
      pendingCount: live.length - runningCount,
      deployments: deployments.map((each) =>
        each.describe(each === primary, desired, tasks, stateless === true),
      ),
      currentServiceDeployment: this.listed[0]?.record.serviceDeploymentArn,
      currentServiceRevisions: deployments.map((each) => ({ arn: each.revisionArn })),
      events,
      tags: withTags && this.tags.length > 0 ? this.tags : undefined,
    }
  }

  serving(): Serving {
    const tasks = this.scheduler.live.filter((task) => task.healthy)
    const definitions = tasks.map((task) => task.deployment.definition)
    const distinct = (values: (string | undefined)[]) =>
      [...new Set(values)].filter((each) => each !== undefined)
    return {
      taskDefinitions: distinct(definitions.map(({ family, revision }) => `${family}:${revision}`)),
      images: distinct(
        definitions.flatMap((each) => each.containerDefinitions ?? []).map(({ image }) => image),
      ),
      digests: distinct(tasks.flatMap((task) => task.digests)),
      healthy: tasks.length,
      desired: this.scheduler.desired,
    }
  }

  /** A revision as AWS stores it. */
  private complete(revision: Revision): Revision {
    const { region, account } = this.place
    const { networkConfiguration, serviceConnectConfiguration: connect } = revision
    const vpc = networkConfiguration?.awsvpcConfiguration
    const strategy = revision.capacityProviderStrategy?.map((each) => ({ weight: 0, base: 0, ...each })) ?? []
    const earlier = this.scheduler.history[0]?.revision.capacityProviderStrategy?.[0]?.capacityProvider
    const launchType = revision.launchType ?? (earlier?.startsWith('FARGATE') ? 'FARGATE' : 'EC2')
    const fargate = (strategy[0]?.capacityProvider ?? launchType).startsWith('FARGATE')
    const namespace =
      connect?.namespace && !connect.namespace.startsWith('arn:')
        ? `arn:aws:servicediscovery:${region}:${account}:namespace/ns-${digestOf(connect.namespace).slice(-16)}`
        : connect?.namespace
    const listed = <Item>(items?: Item[]) => (items?.length ? items : undefined)
    return {
      ...revision,
      taskDefinition: this.definition(revision.taskDefinition).taskDefinitionArn,
      launchType: strategy.length > 0 ? undefined : launchType,
      capacityProviderStrategy: listed(strategy),
      platformVersion: fargate ? (revision.platformVersion ?? 'LATEST') : undefined,
      loadBalancers: shuffled(revision.loadBalancers) ?? [],
      serviceRegistries: revision.serviceRegistries ?? [],
      volumeConfigurations: listed(revision.volumeConfigurations),
      vpcLatticeConfigurations: listed(revision.vpcLatticeConfigurations),
      gatewayConnectors: listed(revision.gatewayConnectors),
      networkConfiguration: vpc && {
        awsvpcConfiguration: {
          subnets: shuffled(vpc.subnets),
          securityGroups: shuffled(vpc.securityGroups) ?? [],
          assignPublicIp: vpc.assignPublicIp ?? 'DISABLED',
        },
      },
      serviceConnectConfiguration: connect?.enabled
        ? {
            ...connect,
            namespace,
            services: connect.services?.map((each) => ({ discoveryName: each.portName, ...each })),
          }
        : undefined,
    }
  }

  private definition(name = ''): TaskDefinition {
    try {
      return this.definitions.get(name).taskDefinition
    } catch {
      return fail('ClientException', 'TaskDefinition not found.')
    }
  }

  private runnable(revision: Revision, alreadyInUse = false): TaskDefinition {
    const definition = this.definition(revision.taskDefinition)
    if (definition.status !== 'ACTIVE' && !alreadyInUse) fail('ClientException', 'TaskDefinition is inactive')
    if (definition.networkMode === 'awsvpc' && !revision.networkConfiguration)
      invalid("Network Configuration must be provided when networkMode 'awsvpc' is specified.")
    if (definition.networkMode !== 'awsvpc' && revision.networkConfiguration)
      invalid('Network Configuration is not valid for the given networkMode of this task definition.')
    for (const { containerName } of revision.loadBalancers ?? []) {
      if (!definition.containerDefinitions?.some(({ name }) => name === containerName))
        invalid(`The container ${containerName} does not exist in the task definition.`)
    }
    return definition
  }
}
