import type { CreateServiceRequest, ECS } from '@aws-sdk/client-ecs'
import { cloudWatch } from '../cloudwatch/cloudwatch.ts'
import { page } from '../paging.ts'
import type { Place } from '../place.ts'
import { Fault, fail, type Operations, type Quota, type SimulatedService } from '../service.ts'
import { arnOf, atMost, invalid, lastPart, withTags } from './common.ts'
import { rolloutOperations } from './rollouts.ts'
import type { Conditions } from './scheduler.ts'
import { ServiceState, type Serving } from './service.ts'
import { TaskDefinitions } from './task-definitions.ts'

export class Ecs {
  private readonly clusters = new Map<string, Map<string, ServiceState>>()
  readonly definitions: TaskDefinitions
  readonly conditions: Conditions = {
    capacityFrom: 0,
    mishaps: [],
    instances: 3,
    isFiring: (alarm) => this.isFiring(alarm),
  }
  readonly operations: Operations<ECS>
  readonly views = { serving: ({ cluster = 'default', service = '' }) => this.serving(cluster, service) }

  constructor(private readonly place: Place) {
    this.definitions = new TaskDefinitions(place)
    this.operations = {
      ...this.definitions.operations,
      ...this.clusterOperations(),
      ...this.serviceOperations(),
      ...rolloutOperations(this),
      listTagsForResource: ({ resourceArn }) => ({ tags: this.tagged(resourceArn).tags }),
      tagResource: ({ resourceArn, tags }) => {
        const resource = this.tagged(resourceArn)
        resource.tags = withTags(resource.tags, tags)
      },
      untagResource: ({ resourceArn, tagKeys }) => {
        const resource = this.tagged(resourceArn)
        resource.tags = resource.tags.filter(({ key = '' }) => !tagKeys.includes(key))
      },
    }
  }

  services(cluster = 'default'): Map<string, ServiceState> {
    return this.clusters.get(lastPart(cluster)) ?? fail('ClusterNotFoundException', 'Cluster not found.')
  }

  service(cluster: string | undefined, name: string): ServiceState {
    return (
      this.services(cluster).get(lastPart(name)) ?? fail('ServiceNotFoundException', 'Service not found.')
    )
  }

  /** The service in the ARN of a service, or of one of its deployments or revisions. */
  serviceIn(arn: string): ServiceState | undefined {
    const [, cluster = '', name = ''] = arn.split('/')
    return this.clusters.get(cluster)?.get(name)
  }

  /** The healthy tasks of a service. */
  serving(cluster: string, name: string): Serving {
    const nothing = { taskDefinitions: [], images: [], digests: [], healthy: 0, desired: 0 }
    return this.clusters.get(lastPart(cluster))?.get(lastPart(name))?.serving() ?? nothing
  }

  /** Takes away a service's newest tasks, as Fargate Spot does. */
  interrupt(cluster: string, name: string, count = 1): void {
    const { scheduler } = this.service(cluster, name)
    for (const task of scheduler.live.slice(-count))
      task.stop({ stopCode: 'SpotInterruption', reason: 'Your Spot Task was interrupted.' })
    scheduler.wake(0)
  }

  /** No task can be placed for this many milliseconds. */
  withholdCapacity(ms: number): void {
    this.conditions.capacityFrom = this.place.now() + ms
  }

  private isFiring(alarm: string): boolean {
    const found = this.place
      .get(cloudWatch)
      .operations.describeAlarms?.({ AlarmNames: [alarm], AlarmTypes: ['MetricAlarm', 'CompositeAlarm'] })
    return (found?.MetricAlarms?.[0] ?? found?.CompositeAlarms?.[0])?.StateValue === 'ALARM'
  }

  private clusterOperations(): Operations<ECS> {
    const describe = (clusterName: string) => ({
      clusterName,
      clusterArn: arnOf(this.place, `cluster/${clusterName}`),
      status: this.clusters.has(clusterName) ? 'ACTIVE' : 'INACTIVE',
    })
    return {
      createCluster: ({ clusterName = 'default' }) => {
        if (!this.clusters.has(clusterName)) this.clusters.set(clusterName, new Map())
        return { cluster: describe(clusterName) }
      },
      listClusters: () => ({
        clusterArns: [...this.clusters.keys()].map((name) => describe(name).clusterArn),
      }),
      describeClusters: ({ clusters = ['default'] }) => {
        const all = clusters.map(lastPart).map(describe)
        const missing = all.filter(({ status }) => status !== 'ACTIVE')
        return {
          clusters: all.filter(({ status }) => status === 'ACTIVE'),
          failures: missing.map(({ clusterArn }) => ({ arn: clusterArn, reason: 'MISSING' })),
        }
      },
      deleteCluster: ({ cluster }) => {
        if ([...this.services(cluster).values()].some(({ status }) => status !== 'INACTIVE'))
          fail('ClusterContainsServicesException', 'The Cluster cannot be deleted while Services are active.')
        this.clusters.delete(lastPart(cluster))
        return { cluster: describe(lastPart(cluster)) }
      },
    }
  }

  private serviceOperations(): Operations<ECS> {
    return {
      createService: (input) => ({ service: this.create(input).describe() }),
      updateService: (input) => {
        const service = this.service(input.cluster, input.service)
        service.update(input)
        return { service: service.describe(false) }
      },
      deleteService: ({ cluster, service: name, force }) => {
        const service = this.service(cluster, name)
        service.delete(force)
        return { service: service.describe(false) }
      },
      describeServices: ({ cluster = 'default', services, include = [] }) => {
        const known = this.services(cluster)
        const names = [...new Set(atMost(services, 10, 'services').map(lastPart))]
        const arn = (name: string) => arnOf(this.place, `service/${lastPart(cluster)}/${name}`)
        return {
          services: names
            .flatMap((name) => known.get(name)?.describe(include.includes('TAGS')) ?? [])
            .reverse(),
          failures: names
            .filter((name) => !known.has(name))
            .map((name) => ({ arn: arn(name), reason: 'MISSING' })),
        }
      },
      listServices: ({ cluster, nextToken, maxResults = 10 }) => {
        const active = [...this.services(cluster).values()].filter(({ status }) => status === 'ACTIVE')
        const arns = active.map(({ scheduler }) => scheduler.settings.serviceArn as string)
        const [serviceArns, next] = page(arns, nextToken, maxResults)
        return { serviceArns, nextToken: next }
      },
    }
  }

  private create(input: CreateServiceRequest): ServiceState {
    const { cluster = 'default', serviceName = '', clientToken } = input
    const services = this.services(cluster)
    const existing = services.get(serviceName)
    if (existing?.status === 'DRAINING') invalid('Unable to Start a service that is still Draining.')
    if (existing?.status === 'ACTIVE') {
      const repeated = clientToken && clientToken === existing.clientToken
      return repeated ? existing : invalid('Creation of service was not idempotent.')
    }
    const service = new ServiceState(this.place, this.definitions, this.conditions, lastPart(cluster), input)
    services.set(serviceName, service)
    return service
  }

  private tagged(arn: string) {
    if (arn.includes(':task-definition/')) return this.definitions.get(arn)
    if (arn.split('/').length < 3) invalid('Long arn format must be used for tagging operations.')
    const service = this.serviceIn(arn)
    return service?.status === 'ACTIVE' ? service : invalid('The specified service is not active.')
  }
}

const QUOTAS: [RegExp, Quota][] = [
  [/^(Register|Deregister)TaskDefinition$/, { name: 'task definition writes', burst: 20, perSecond: 1 }],
  [/^(Describe|List)TaskDefinitions?$/, { name: 'task definition reads', burst: 50, perSecond: 20 }],
  [/^(Create|Update|Delete)Service$/, { name: 'service writes', burst: 50, perSecond: 5 }],
  [/Services$/, { name: 'service reads', burst: 100, perSecond: 20 }],
  [/Tasks$/, { name: 'task reads', burst: 100, perSecond: 20 }],
  [/ServiceDeployments$/, { name: 'service deployment reads', burst: 50, perSecond: 20 }],
  [/ServiceRevisions$/, { name: 'service revision reads', burst: 50, perSecond: 20 }],
  [/^(Tag|Untag)Resource$/, { name: 'tag writes', burst: 20, perSecond: 10 }],
]

/**
 * ECS services and their tasks. An image whose tag contains `crash`, `oom`, `unhealthy`, `missing`, `timeout`,
 * `slow` or `hang` behaves so, and a secret whose `valueFrom` contains `missing` cannot be fetched.
 */
export const ecs: SimulatedService<Ecs> = {
  name: 'ecs',
  signingName: 'ecs',
  protocol: 'json',
  sdk: () => import('@aws-sdk/client-ecs'),
  quotas: (operation) => QUOTAS.filter(([pattern]) => pattern.test(operation)).map(([, quota]) => quota),
  throttled: () => new Fault('ThrottlingException', 'Rate exceeded', 400),
  switches: {
    ecsBreakerMissesCrashes: 'The circuit breaker does not count a task that starts and then exits.',
    ecsBreakerCountsPlacement: 'The circuit breaker counts each failure to place a task.',
    ecsHealthFailuresAreExits: 'A failed container health check has the stop code EssentialContainerExited.',
    ecsKeepsUnhealthyTasks: 'An UNHEALTHY task runs on for as long as another takes to become healthy.',
    ecsRedeploysIdenticalValues: 'Resending a field that starts deployments starts one, even unchanged.',
    ecsMergesDeploymentConfiguration: 'A partial deploymentConfiguration is merged into the live one.',
    ecsMonitoringStartsDeployment: 'A change to monitoring starts a deployment.',
    ecsRevisionIdsDiffer: "A service revision's number differs from its deployment's.",
    ecsReportsPlatformDigests: "For a multi-architecture image, ECS reports one platform's digest.",
    ecsRefusesInactiveRedeploys:
      'A service cannot start a deployment of its own deregistered task definition.',
    ecsSwapsTargetGroups: 'Every other deployment shows the alternate target group as the main one.',
    ecsIgnoresLateStops: 'Stopping a finished service deployment succeeds and does nothing.',
  },
  create: (place) => new Ecs(place),
}
