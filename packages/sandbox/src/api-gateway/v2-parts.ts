import type { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2'
import type { Place } from '../place.ts'
import type { Operations } from '../service.ts'
import { badRequest, conflict } from './checks.ts'
import { Table } from './table.ts'
import { type FindApi, listing } from './v2-api.ts'

type Input = Record<string, string> & { ApiId: string }

/** Routes, integrations, their responses, authorizers and models, which v2 treats all alike. */
export function partOperations(place: Place, find: FindApi): Operations<ApiGatewayV2> {
  /** The five operations on one sort of part, such as `createRoute` and `getRoutes`. */
  function collection(
    noun: string,
    tableOf: (input: Input) => Table<object>,
    defaults?: (input: Input) => object,
  ) {
    const idOf = (input: Input) => input[`${noun}Id`] as string
    const members = ({ ApiId, ...rest }: Input) => rest
    return {
      [`create${noun}`](input: Input) {
        const id = place.id(7)
        return tableOf(input).put(id, { ...defaults?.(input), ...members(input), [`${noun}Id`]: id })
      },
      [`get${noun}`]: (input: Input) => tableOf(input).get(idOf(input)),
      [`get${noun}s`]: (input: Input) => listing(place, tableOf(input).all(), input as object),
      [`update${noun}`]: (input: Input) => Object.assign(tableOf(input).get(idOf(input)), members(input)),
      [`delete${noun}`]: (input: Input) => tableOf(input).delete(idOf(input)),
    }
  }
  const isWebSocket = (input: Input) => find(input).api.ProtocolType === 'WEBSOCKET'
  const webSocket = (input: Input) =>
    isWebSocket(input)
      ? find(input)
      : badRequest('This operation is restricted to APIs with a protocol type of WEBSOCKET')

  const routeDefaults = (input: Input) => {
    const { routes } = find(input)
    const taken = routes.all().some((route) => route.RouteKey === input.RouteKey)
    if (taken) conflict(`Route with key ${input.RouteKey} already exists for this API`)
    return { ApiKeyRequired: false, AuthorizationType: 'NONE', responses: new Table('Route Response') }
  }
  const integrationDefaults = (input: Input) => ({
    ConnectionType: 'INTERNET',
    PayloadFormatVersion: '1.0',
    ...(isWebSocket(input)
      ? { TimeoutInMillis: 29_000, PassthroughBehavior: 'WHEN_NO_MATCH' }
      : { TimeoutInMillis: 30_000 }),
    responses: new Table('Integration Response'),
  })
  return {
    ...collection('Route', (input) => find(input).routes, routeDefaults),
    ...collection('Integration', (input) => find(input).integrations, integrationDefaults),
    ...collection('Authorizer', (input) => find(input).authorizers),
    ...collection('Model', (input) => webSocket(input).models),
    ...collection('RouteResponse', (input) => webSocket(input).routes.get(input.RouteId as string).responses),
    ...collection(
      'IntegrationResponse',
      (input) => webSocket(input).integrations.get(input.IntegrationId as string).responses,
    ),
  }
}
