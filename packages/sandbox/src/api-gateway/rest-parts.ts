import type { APIGateway, GatewayResponse } from '@aws-sdk/client-api-gateway'
import type { Place } from '../place.ts'
import type { Operations } from '../service.ts'
import { patch } from './patch.ts'
import { type FindApi, listing } from './rest-api.ts'

const RESPONSE_TYPES =
  `ACCESS_DENIED API_CONFIGURATION_ERROR AUTHORIZER_CONFIGURATION_ERROR AUTHORIZER_FAILURE BAD_REQUEST_BODY
  BAD_REQUEST_PARAMETERS DEFAULT_4XX DEFAULT_5XX EXPIRED_TOKEN INTEGRATION_FAILURE INTEGRATION_TIMEOUT
  INVALID_API_KEY INVALID_SIGNATURE MISSING_AUTHENTICATION_TOKEN QUOTA_EXCEEDED REQUEST_TOO_LARGE
  RESOURCE_NOT_FOUND THROTTLED UNAUTHORIZED UNSUPPORTED_MEDIA_TYPE WAF_FILTERED`.split(/\s+/)

/** Authorizers, models, validators and gateway responses. */
export function partOperations(place: Place, find: FindApi): Operations<APIGateway> {
  /** A response that was never put inherits from the catch-all of its class. */
  const gatewayResponse = (input: { restApiId: string; responseType: string }): GatewayResponse => {
    const { gatewayResponses } = find(input)
    if (gatewayResponses.has(input.responseType)) return gatewayResponses.get(input.responseType)
    const catchAll = /_ERROR|_FAILURE|_TIMEOUT|5XX/.test(input.responseType) ? 'DEFAULT_5XX' : 'DEFAULT_4XX'
    return {
      responseTemplates: { 'application/json': '{"message":$context.error.messageString}' },
      ...gatewayResponses.find(catchAll),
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
      items: RESPONSE_TYPES.map((responseType) => gatewayResponse({ ...input, responseType })),
    }),
    updateGatewayResponse: (input) =>
      patch(find(input).gatewayResponses.get(input.responseType), input.patchOperations),
    deleteGatewayResponse: (input) => find(input).gatewayResponses.delete(input.responseType),
  }
}
