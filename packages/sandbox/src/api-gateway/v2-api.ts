import type {
  Api,
  Authorizer,
  Deployment,
  Integration,
  IntegrationResponse,
  Model,
  Route,
  RouteResponse,
  Stage,
} from '@aws-sdk/client-apigatewayv2'
import { page } from '../paging.ts'
import type { Place } from '../place.ts'
import { Table } from './table.ts'

/** An API's definition at one moment: what a deployment holds, and a stage serves. */
export interface V2Snapshot {
  api: Omit<Api, 'Tags' | 'Name' | 'Description'>
  /** By route key, each with what is behind it. */
  routes: Record<
    string,
    Route & { responses: RouteResponse[]; integration?: Integration & { responses: IntegrationResponse[] } }
  >
  authorizers: Authorizer[]
  models: Model[]
}

export class V2ApiState {
  readonly routes = new Table<Route & { responses: Table<RouteResponse> }>('Route')
  readonly integrations = new Table<Integration & { responses: Table<IntegrationResponse> }>('Integration')
  readonly authorizers = new Table<Authorizer>('Authorizer')
  readonly models = new Table<Model>('Model')
  readonly deployments = new Table<Deployment & { snapshot: V2Snapshot }>('Deployment')
  readonly stages = new Table<Stage>('stage')

  constructor(readonly api: Api) {}

  snapshot(): V2Snapshot {
    const { Tags, Name, Description, ...api } = this.api
    const routes = this.routes.all().map((route) => {
      const target = this.integrations.find(route.Target?.replace('integrations/', ''))
      const integration = target && { ...target, responses: target.responses.all() }
      return [route.RouteKey, { ...route, responses: route.responses.all(), integration }]
    })
    return structuredClone({
      api,
      routes: Object.fromEntries(routes),
      authorizers: this.authorizers.all(),
      models: this.models.all(),
    })
  }
}

export type FindApi = (input: { ApiId: string }) => V2ApiState

export function listing<Item>(
  place: Place,
  all: Item[],
  { NextToken, MaxResults }: { NextToken?: string; MaxResults?: string },
) {
  const size = Math.min(Number(MaxResults ?? 25), place.is('apiGatewayV2SmallPages') ? 25 : 500)
  const [Items, next] = page(all, NextToken, size)
  return { Items, NextToken: next }
}
