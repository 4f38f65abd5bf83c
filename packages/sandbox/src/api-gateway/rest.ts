import type { APIGateway, RestApi, Stage } from '@aws-sdk/client-api-gateway'
import { without } from '../collections.ts'
import type { Operations, SimulatedService } from '../service.ts'
import { withTags } from './checks.ts'
import { Apis, gatewayService } from './gateway.ts'
import { patch } from './patch.ts'
import { type FindApi, listing, RestApiState, type RestSnapshot } from './rest-api.ts'
import { partOperations } from './rest-parts.ts'
import { releaseOperations } from './rest-releases.ts'
import { routeOperations } from './rest-routes.ts'

class RestApis extends Apis<RestApi, Stage, RestApiState> {
  private readonly find: FindApi = ({ restApiId }) => this.api(restApiId)

  readonly operations: Operations<APIGateway> = {
    createRestApi: (input) => this.create(input),
    getRestApi: (input) => this.find(input).api,
    getRestApis: (input) => listing(this.all(), input),
    updateRestApi: (input) => patch(this.find(input).api, input.patchOperations),
    deleteRestApi: (input) => this.apis.delete(input.restApiId),
    getTags: ({ resourceArn }) => ({ tags: this.tagged(resourceArn).tags }),
    tagResource: ({ resourceArn, tags }) => {
      const resource = this.tagged(resourceArn)
      resource.tags = withTags(resource.tags, tags)
    },
    untagResource: ({ resourceArn, tagKeys }) => {
      const resource = this.tagged(resourceArn)
      resource.tags = without(resource.tags, tagKeys)
    },
    ...routeOperations(this.place, this.find),
    ...partOperations(this.place, this.find),
    ...releaseOperations(this.place, this.find),
  }

  /** The snapshot that answers a stage's requests, canary aside. */
  serving(apiId: string, stage: string): RestSnapshot | undefined {
    const { stages, deployments } = this.api(apiId)
    return deployments.find(stages.find(stage)?.deploymentId)?.snapshot
  }

  private create(settings: RestApi) {
    const { place } = this
    const [id, rootResourceId] = [place.id(10), place.id(10)]
    const state = new RestApiState({
      apiKeySource: 'HEADER',
      endpointConfiguration: { types: ['EDGE'] },
      disableExecuteApiEndpoint: false,
      apiStatus: 'AVAILABLE',
      ...settings,
      id,
      rootResourceId,
      createdDate: place.date(),
    })
    state.resources.put(rootResourceId, { id: rootResourceId, path: '/' })
    for (const name of ['Empty', 'Error']) {
      state.models.put(name, {
        id: place.id(6),
        name,
        contentType: 'application/json',
        schema: `{"title":"${name} Schema"}`,
      })
    }
    return this.apis.put(id, state).api
  }
}

/** API Gateway's REST APIs. */
export const restApis: SimulatedService<RestApis> = {
  ...gatewayService,
  name: 'apigateway',
  handles: (path) => !path.startsWith('/v2/'),
  sdk: () => import('@aws-sdk/client-api-gateway'),
  switches: {
    apiGatewayProtectsCanaries: 'A deployment that only a canary uses cannot be deleted.',
    apiGatewayRefusesRepointUnderCanary: 'A REST stage with a canary cannot be repointed by itself.',
  },
  create: (place) => new RestApis(place),
}
