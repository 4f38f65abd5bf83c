import type { APIGateway } from '@aws-sdk/client-api-gateway'
import type { Place } from '../place.ts'
import type { Operations, SimulatedService } from '../service.ts'
import { gatewayService, parseArn, Table, without, withTags } from './common.ts'
import { patch } from './patch.ts'
import { type FindApi, RestApiState, type RestSnapshot } from './rest-api.ts'
import { listing, partOperations, routeOperations } from './rest-parts.ts'
import { releaseOperations } from './rest-releases.ts'

class RestApis {
  private readonly apis = new Table<RestApiState>('API')
  readonly operations: Operations<APIGateway>
  readonly views = { serving: ({ apiId = '', stage = '' }) => this.serving(apiId, stage) }

  constructor(private readonly place: Place) {
    const find: FindApi = ({ restApiId }) => this.api(restApiId)
    const tagged = (arn: string) => {
      const [apiId, stage] = parseArn(arn)
      return stage ? this.api(apiId).stages.get(stage) : this.api(apiId).api
    }
    this.operations = {
      createRestApi: (input) => this.create(input),
      getRestApi: (input) => find(input).api,
      getRestApis: (input) =>
        listing(
          this.apis.all().map((each) => each.api),
          input,
        ),
      updateRestApi: (input) => patch(find(input).api, input.patchOperations),
      deleteRestApi: (input) => this.apis.delete(input.restApiId),
      getTags: ({ resourceArn }) => ({ tags: tagged(resourceArn).tags }),
      tagResource({ resourceArn, tags }) {
        tagged(resourceArn).tags = withTags(tagged(resourceArn).tags, tags)
      },
      untagResource({ resourceArn, tagKeys }) {
        tagged(resourceArn).tags = without(tagged(resourceArn).tags, tagKeys)
      },
      ...routeOperations(place, find),
      ...partOperations(place, find),
      ...releaseOperations(place, find),
    }
  }

  api(id: string): RestApiState {
    return this.apis.get(id, ` ${this.place.account}:${id}`)
  }

  /** The snapshot that answers a stage's requests, canary aside. */
  serving(apiId: string, stage: string): RestSnapshot | undefined {
    const { stages, deployments } = this.api(apiId)
    return stages.has(stage) ? deployments.get(stages.get(stage).deploymentId as string).snapshot : undefined
  }

  private create(settings: RestApiState['api']) {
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
      createdDate: new Date(place.now()),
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
