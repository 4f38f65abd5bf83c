import type { APIGateway, GatewayResponse, Method, Resource } from '@aws-sdk/client-api-gateway'
import { page } from '../paging.ts'
import type { Place } from '../place.ts'
import type { Operations } from '../service.ts'
import { badRequest, conflict, notFound, without } from './common.ts'
import { patch } from './patch.ts'
import type { FindApi } from './rest-api.ts'

export function listing<Item>(all: Item[], { position, limit = 25 }: { position?: string; limit?: number }) {
  if (limit > 500) badRequest('The limit may be at most 500')
  const [items, next] = page(all, position, limit)
  return { items, position: next }
}

const GATEWAY_RESPONSES =
  `ACCESS_DENIED API_CONFIGURATION_ERROR AUTHORIZER_CONFIGURATION_ERROR AUTHORIZER_FAILURE BAD_REQUEST_BODY
  BAD_REQUEST_PARAMETERS DEFAULT_4XX DEFAULT_5XX EXPIRED_TOKEN INTEGRATION_FAILURE INTEGRATION_TIMEOUT
  INVALID_API_KEY INVALID_SIGNATURE MISSING_AUTHENTICATION_TOKEN QUOTA_EXCEEDED REQUEST_TOO_LARGE
  RESOURCE_NOT_FOUND THROTTLED UNAUTHORIZED UNSUPPORTED_MEDIA_TYPE WAF_FILTERED`.split(/\s+/)

/** Resources, methods, integrations and their responses. */
export function routeOperations(place: Place, find: FindApi): Operations<APIGateway> {
  type At = { restApiId: string; resourceId: string; httpMethod: string }
  type AtStatus = At & { statusCode: string }
  const method = (at: At) => find(at).method(at)
  const integration = (at: At) => method(at).methodIntegration ?? notFound('Integration')
  const methodResponse = (at: AtStatus) =>
    method(at).methodResponses?.[at.statusCode] ?? notFound('Response status code')
  const integrationResponse = (at: AtStatus) =>
    integration(at).integrationResponses?.[at.statusCode] ?? notFound('Response status code')
  const shown = (resource: Resource, embed?: string[]) => {
    const verbs = Object.keys(resource.resourceMethods ?? {}).map((verb) => [verb, {} as Method])
    if (verbs.length === 0) return { ...resource, resourceMethods: undefined }
    return embed?.includes('methods') ? resource : { ...resource, resourceMethods: Object.fromEntries(verbs) }
  }
  return {
    createResource({ parentId, pathPart, ...at }) {
      const { resources } = find(at)
      const path = `${resources.get(parentId).path?.replace(/\/$/, '')}/${pathPart}`
      if (resources.all().some((each) => each.path === path))
        conflict(`Another resource with the same parent already has this name: ${pathPart}`)
      const id = place.id(6)
      return resources.put(id, { id, parentId, pathPart, path })
    },
    getResource: (input) => shown(find(input).resources.get(input.resourceId), input.embed),
    getResources: (input) =>
      listing(
        find(input)
          .resources.all()
          .map((each) => shown(each, input.embed)),
        input,
      ),
    updateResource(input) {
      const { resources } = find(input)
      const resource = resources.get(input.resourceId)
      const old = resource.path as string
      patch(resource, input.patchOperations)
      const path = `${resources.get(resource.parentId as string).path?.replace(/\/$/, '')}/${resource.pathPart}`
      for (const each of resources.all()) {
        if (`${each.path}/`.startsWith(`${old}/`)) each.path = path + each.path?.slice(old.length)
      }
      return shown(resource)
    },
    deleteResource(input) {
      const { resources } = find(input)
      const { path } = resources.get(input.resourceId)
      for (const each of resources.all())
        if (`${each.path}/`.startsWith(`${path}/`)) resources.delete(each.id as string)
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
      const defaults = {
        passthroughBehavior: 'WHEN_NO_MATCH',
        timeoutInMillis: 29_000,
        cacheKeyParameters: [],
      }
      const created = {
        ...defaults,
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
      method(input).methodResponses = without(method(input).methodResponses, [input.statusCode])
    },

    putIntegrationResponse({ restApiId, resourceId, httpMethod, ...response }) {
      const parent = integration({ restApiId, resourceId, httpMethod })
      parent.integrationResponses = { ...parent.integrationResponses, [response.statusCode]: response }
      return response
    },
    getIntegrationResponse: integrationResponse,
    updateIntegrationResponse: (input) => patch(integrationResponse(input), input.patchOperations),
    deleteIntegrationResponse(input) {
      integration(input).integrationResponses = without(integration(input).integrationResponses, [
        input.statusCode,
      ])
    },
  }
}

/** Authorizers, models, validators and gateway responses. */
export function partOperations(place: Place, find: FindApi): Operations<APIGateway> {
  const gatewayResponse = (input: { restApiId: string; responseType: string }): GatewayResponse => {
    const { gatewayResponses } = find(input)
    if (gatewayResponses.has(input.responseType)) return gatewayResponses.get(input.responseType)
    const catchAll = /_ERROR|_FAILURE|_TIMEOUT|5XX/.test(input.responseType) ? 'DEFAULT_5XX' : 'DEFAULT_4XX'
    const inherited = gatewayResponses.has(catchAll) ? gatewayResponses.get(catchAll) : {}
    return {
      responseTemplates: { 'application/json': '{"message":$context.error.messageString}' },
      ...inherited,
      responseType: input.responseType as GatewayResponse['responseType'],
      defaultResponse: true,
    }
  }
  return {
    createAuthorizer({ restApiId, ...authorizer }) {
      const id = place.id(6)
      return find({ restApiId }).authorizers.put(id, { ...authorizer, id })
    },
    getAuthorizer: (input) => find(input).authorizers.get(input.authorizerId),
    getAuthorizers: (input) => listing(find(input).authorizers.all(), input),
    updateAuthorizer: (input) =>
      patch(find(input).authorizers.get(input.authorizerId), input.patchOperations),
    deleteAuthorizer: (input) => find(input).authorizers.delete(input.authorizerId),

    createModel: ({ restApiId, ...model }) =>
      find({ restApiId }).models.put(model.name, { ...model, id: place.id(6) }),
    getModel: (input) => find(input).models.get(input.modelName),
    getModels: (input) => listing(find(input).models.all(), input),
    updateModel: (input) => patch(find(input).models.get(input.modelName), input.patchOperations),
    deleteModel: (input) => find(input).models.delete(input.modelName),

    createRequestValidator({ restApiId, ...validator }) {
      const id = place.id(6)
      return find({ restApiId }).validators.put(id, {
        validateRequestBody: false,
        validateRequestParameters: false,
        ...validator,
        id,
      })
    },
    getRequestValidator: (input) => find(input).validators.get(input.requestValidatorId),
    getRequestValidators: (input) => listing(find(input).validators.all(), input),
    updateRequestValidator: (input) =>
      patch(find(input).validators.get(input.requestValidatorId), input.patchOperations),
    deleteRequestValidator: (input) => find(input).validators.delete(input.requestValidatorId),

    putGatewayResponse: ({ restApiId, ...response }) =>
      find({ restApiId }).gatewayResponses.put(response.responseType, {
        ...response,
        defaultResponse: false,
      }),
    getGatewayResponse: gatewayResponse,
    getGatewayResponses: (input) => ({
      items: GATEWAY_RESPONSES.map((responseType) => gatewayResponse({ ...input, responseType })),
    }),
    updateGatewayResponse: (input) =>
      patch(find(input).gatewayResponses.get(input.responseType), input.patchOperations),
    deleteGatewayResponse: (input) => find(input).gatewayResponses.delete(input.responseType),
  }
}
