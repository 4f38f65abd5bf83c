import type { CreateServiceRequest, ECS } from '@aws-sdk/client-ecs'
import { page } from '../paging.ts'
import type { Operations } from '../service.ts'
import { atMost, invalid, withTags } from './checks.ts'
import { lastPart, lookUp } from './look-up.ts'
import type { Registry } from './registry.ts'
import { ServiceState } from './service.ts'

function create(registry: Registry, input: CreateServiceRequest): ServiceState {
  const { cluster = 'default', serviceName = '', clientToken } = input
  const services = registry.services(cluster)
  const existing = services.get(serviceName)
  if (existing?.status === 'DRAINING') invalid('Unable to Start a service that is still Draining.')
  if (existing?.status === 'ACTIVE') {
    const repeated = clientToken && clientToken === existing.clientToken
    return repeated ? existing : invalid('Creation of service was not idempotent.')
  }
  const service = new ServiceState(registry, lastPart(cluster), input)
  services.set(serviceName, service)
  return service
}

export function serviceOperations(registry: Registry): Operations<ECS> {
  return {
    createService: (input) => ({ service: create(registry, input).describe() }),
    updateService(input) {
      const service = registry.service(input.cluster, input.service)
      service.update(input)
      return { service: service.describe({ tags: false }) }
    },
    deleteService(input) {
      const service = registry.service(input.cluster, input.service)
      service.delete(input.force)
      return { service: service.describe({ tags: false }) }
    },
    describeServices({ cluster = 'default', services, include = [] }) {
      const known = registry.services(cluster)
      const arnOf = (name: string) =>
        registry.place.arn('ecs', `service/${lastPart(cluster)}/${lastPart(name)}`)
      const arns = new Set(atMost(services, 10, 'services').map(arnOf))
      const { found, failures } = lookUp([...arns], (arn) => known.get(lastPart(arn)))
      const tags = include.includes('TAGS')
      // Nothing promises the order of the request.
      return { services: found.map((each) => each.describe({ tags })).reverse(), failures }
    },
    listServices({ cluster, nextToken, maxResults = 10 }) {
      const active = [...registry.services(cluster).values()].filter(({ status }) => status === 'ACTIVE')
      const arns = active.map(({ scheduler }) => scheduler.settings.serviceArn as string)
      const [serviceArns, next] = page(arns, nextToken, maxResults)
      return { serviceArns, nextToken: next }
    },
  }
}

/** The tags of services and task definitions. */
export function tagOperations(registry: Registry): Operations<ECS> {
  function tagged(arn: string) {
    if (arn.includes(':task-definition/')) return registry.definitions.get(arn)
    if (arn.split('/').length < 3) invalid('Long arn format must be used for tagging operations.')
    const service = registry.serviceIn(arn)
    return service?.status === 'ACTIVE' ? service : invalid('The specified service is not active.')
  }
  return {
    listTagsForResource: ({ resourceArn }) => ({ tags: tagged(resourceArn).tags }),
    tagResource({ resourceArn, tags }) {
      const resource = tagged(resourceArn)
      resource.tags = withTags(resource.tags, tags)
    },
    untagResource({ resourceArn, tagKeys }) {
      const resource = tagged(resourceArn)
      resource.tags = resource.tags.filter(({ key = '' }) => !tagKeys.includes(key))
    },
  }
}
