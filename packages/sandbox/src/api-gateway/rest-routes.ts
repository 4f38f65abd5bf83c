import type { APIGateway, Resource } from '@aws-sdk/client-api-gateway'
import { without } from '../collections.ts'
import type { Place } from '../place.ts'
import type { Operations } from '../service.ts'
import { conflict, notFound } from './checks.ts'
import { patch } from './patch.ts'
import { type FindApi, listing } from './rest-api.ts'

type At = { restApiId: string; resourceId: string; httpMethod: string }
type AtStatus = At & { statusCode: string }

const pathUnder = (parent: Resource, pathPart = '') => `${parent.path?.replace(/\/$/, '')}/${pathPart}`

/** Whether it is the resource at this path, or one below it. */
const isWithin = (path: string | undefined, resource: Resource) => `${resource.path}/`.startsWith(`${path}/`)

/** Unless methods are embedded, each is shown as `{}`. */
function shown(resource: Resource, embed?: string[]): Resource {
  const verbs = Object.keys(resource.resourceMethods ?? {})
  if (verbs.length === 0) return { ...resource, resourceMethods: undefined }
  if (embed?.includes('methods')) return resource
  return { ...resource, resourceMethods: Object.fromEntries(verbs.map((verb) => [verb, {}])) }
}

/** Resources, methods, integrations and their responses. */
export function routeOperations(place: Place, find: FindApi): Operations<APIGateway> {
  const method = (at: At) => find(at).method(at)
  const integration = (at: At) => method(at).methodIntegration ?? notFound('Integration')
  const methodResponse = (at: AtStatus) =>
    method(at).methodResponses?.[at.statusCode] ?? notFound('Response status code')
  const integrationResponse = (at: AtStatus) =>
    integration(at).integrationResponses?.[at.statusCode] ?? notFound('Response status code')
  return {
    createResource({ parentId, pathPart, ...at }) {
      const { resources } = find(at)
      const path = pathUnder(resources.get(parentId), pathPart)
      if (resources.all().some((each) => each.path === path)) {
        conflict(`Another resource with the same parent already has this name: ${pathPart}`)
      }
      const id = place.id(6)
      return resources.put(id, { id, parentId, pathPart, path })
    },
    getResource: (input) => shown(find(input).resources.get(input.resourceId), input.embed),
    getResources(input) {
      const { items, position } = listing(find(input).resources.all(), input)
      return { items: items.map((each) => shown(each, input.embed)), position }
    },
    updateResource(input) {
      const { resources } = find(input)
      const resource = resources.get(input.resourceId)
      const old = resource.path as string
      patch(resource, input.patchOperations)
      const path = pathUnder(resources.get(resource.parentId as string), resource.pathPart)
      for (const each of resources.all()) {
        if (isWithin(old, each)) each.path = path + each.path?.slice(old.length)
      }
      return shown(resource)
    },
    deleteResource(input) {
      const { resources } = find(input)
      const { path } = resources.get(input.resourceId)
      for (const each of resources.all()) if (isWithin(path, each)) resources.delete(each.id as string)
    },

    putMethod({ restApiId, resourceId, ...settings }) {
      const resource = find({ restApiId }).resources.get(resourceId)
      if (resource.resourceMethods?.[settings.httpMethod]) conflict('Method already exists for this resource')
      const created = { apiKeyRequired: false, ...settings }
      resource.resourceMethods = { ...resource.resourceMethods, [settings.httpMethod]: created }
      return created
    },
    getMethod: method,
    updateMethod: (input) => patch(method(input), input.patchOperations, 'requestParameters'),
    deleteMethod(input) {
      method(input)
      const resource = find(input).resources.get(input.resourceId)
      resource.resourceMethods = without(resource.resourceMethods, [input.httpMethod])
    },

    putIntegration({ restApiId, resourceId, httpMethod, integrationHttpMethod, ...settings }) {
      const created = {
        passthroughBehavior: 'WHEN_NO_MATCH',
        timeoutInMillis: 29_000,
        cacheKeyParameters: [],
        cacheNamespace: resourceId,
        httpMethod: integrationHttpMethod,
        ...settings,
      }
      method({ restApiId, resourceId, httpMethod }).methodIntegration = created
      return created
    },
    getIntegration: integration,
    updateIntegration: (input) => patch(integration(input), input.patchOperations),
    deleteIntegration(input) {
      method(input).methodIntegration = undefined
    },

    putMethodResponse({ restApiId, resourceId, httpMethod, ...response }) {
      const parent = method({ restApiId, resourceId, httpMethod })
      parent.methodResponses = { ...parent.methodResponses, [response.statusCode]: response }
      return response
    },
    getMethodResponse: methodResponse,
    updateMethodResponse: (input) =>
      patch(methodResponse(input), input.patchOperations, 'responseParameters'),
    deleteMethodResponse(input) {
      const parent = method(input)
      parent.methodResponses = without(parent.methodResponses, [input.statusCode])
    },

    putIntegrationResponse({ restApiId, resourceId, httpMethod, ...response }) {
      const parent = integration({ restApiId, resourceId, httpMethod })
      parent.integrationResponses = { ...parent.integrationResponses, [response.statusCode]: response }
      return response
    },
    getIntegrationResponse: integrationResponse,
    updateIntegrationResponse: (input) => patch(integrationResponse(input), input.patchOperations),
    deleteIntegrationResponse(input) {
      const parent = integration(input)
      parent.integrationResponses = without(parent.integrationResponses, [input.statusCode])
    },
  }
}
