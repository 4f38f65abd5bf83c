import { isDeepStrictEqual } from 'node:util'
import type { ApiGatewayV2, CreateApiRequest } from '@aws-sdk/client-apigatewayv2'
import type { Place } from '../place.ts'
import type { Operations, SimulatedService } from '../service.ts'
import { gatewayService, parseArn, Table, without, withTags } from './common.ts'
import { type FindApi, listing, V2ApiState, type V2Snapshot } from './v2-api.ts'
import { partOperations } from './v2-parts.ts'
import { deploy, refusal, releaseOperations } from './v2-releases.ts'

const AUTO_DEPLOY_DELAY = 2000

class V2Apis {
  private readonly apis = new Table<V2ApiState>('API')
  private readonly watched = new Set<V2ApiState>()
  readonly operations: Operations<ApiGatewayV2>
  readonly views = { serving: ({ apiId = '', stage = '' }) => this.serving(apiId, stage) }

  constructor(private readonly place: Place) {
    const find: FindApi = ({ ApiId }) => this.watch(this.api(ApiId))
    const tagged = (arn: string) => {
      const [apiId, stage] = parseArn(arn)
      return stage ? this.api(apiId).stages.get(stage) : this.api(apiId).api
    }
    this.operations = {
      createApi: (input) => this.create(input),
      getApi: (input) => find(input).api,
      getApis: (input) =>
        listing(
          place,
          this.apis.all().map((each) => each.api),
          input,
        ),
      updateApi: (input) => Object.assign(find(input).api, input),
      deleteApi: (input) => this.apis.delete(input.ApiId),
      deleteCorsConfiguration(input) {
        find(input).api.CorsConfiguration = undefined
      },
      getTags: ({ ResourceArn }) => ({ Tags: tagged(ResourceArn).Tags }),
      tagResource({ ResourceArn, Tags }) {
        tagged(ResourceArn).Tags = withTags(tagged(ResourceArn).Tags, Tags)
      },
      untagResource({ ResourceArn, TagKeys }) {
        tagged(ResourceArn).Tags = without(tagged(ResourceArn).Tags, TagKeys)
      },
      ...partOperations(place, find),
      ...releaseOperations(place, find),
    }
  }

  api(id: string): V2ApiState {
    return this.apis.get(id, ` ${this.place.account}:${id}`)
  }

  /** The snapshot that answers a stage's requests. */
  serving(apiId: string, stage: string): V2Snapshot | undefined {
    const { stages, deployments } = this.api(apiId)
    const id = stages.has(stage) ? stages.get(stage).DeploymentId : undefined
    return id ? deployments.get(id).snapshot : undefined
  }

  /** Shortly after any call, each autoDeploy stage catches up with its API. */
  private watch(api: V2ApiState): V2ApiState {
    if (this.watched.has(api)) return api
    this.watched.add(api)
    this.place.after(AUTO_DEPLOY_DELAY, () => {
      this.watched.delete(api)
      for (const stage of api.stages.all().filter((each) => each.AutoDeploy)) {
        const served = stage.DeploymentId && api.deployments.get(stage.DeploymentId).snapshot
        if (refusal(this.place, api) || isDeepStrictEqual(served, api.snapshot())) continue
        stage.DeploymentId = deploy(this.place, api, { AutoDeployed: true }).DeploymentId
      }
    })
    return api
  }

  private create(settings: CreateApiRequest) {
    const { place } = this
    const ApiId = place.id(10)
    const scheme = settings.ProtocolType === 'WEBSOCKET' ? 'wss' : 'https'
    const state = new V2ApiState({
      ApiKeySelectionExpression: '$request.header.x-api-key',
      DisableExecuteApiEndpoint: false,
      ...settings,
      RouteSelectionExpression: settings.RouteSelectionExpression ?? '$request.method $request.path',
      ApiId,
      ApiEndpoint: `${scheme}://${ApiId}.execute-api.${place.region}.amazonaws.com`,
      CreatedDate: new Date(place.now()),
    })
    return this.apis.put(ApiId, state).api
  }
}

/** API Gateway's HTTP and WebSocket APIs. */
export const v2Apis: SimulatedService<V2Apis> = {
  ...gatewayService,
  name: 'apigatewayv2',
  handles: (path) => path.startsWith('/v2/'),
  sdk: () => import('@aws-sdk/client-apigatewayv2'),
  switches: {
    apiGatewayV2SmallPages: 'A v2 listing gives 25 items a page, whatever was asked for.',
    apiGatewayV2DeploysSlowly: 'A v2 deployment is PENDING for three seconds.',
    apiGatewayV2NeedsEveryTarget: 'One route without a target blocks a v2 deployment.',
    apiGatewayV2ReplacesMaps:
      'UpdateStage replaces variables and groups of settings instead of merging them.',
    apiGatewayV2ChecksLeftoverRoutes: 'Settings left for a deleted route block every UpdateStage.',
  },
  create: (place) => new V2Apis(place),
}
