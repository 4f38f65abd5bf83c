import * as sdk from '@aws-sdk/client-api-gateway'
import { aggregate } from './aggregate.ts'

export class APIGateway extends aggregate(sdk.APIGatewayClient, {
  createDeployment: sdk.CreateDeploymentCommand,
  createStage: sdk.CreateStageCommand,
  deleteDeployment: sdk.DeleteDeploymentCommand,
  deleteStage: sdk.DeleteStageCommand,
  flushStageCache: sdk.FlushStageCacheCommand,
  getAccount: sdk.GetAccountCommand,
  getAuthorizers: sdk.GetAuthorizersCommand,
  getDeployment: sdk.GetDeploymentCommand,
  getDeployments: sdk.GetDeploymentsCommand,
  getGatewayResponses: sdk.GetGatewayResponsesCommand,
  getModels: sdk.GetModelsCommand,
  getRequestValidators: sdk.GetRequestValidatorsCommand,
  getResources: sdk.GetResourcesCommand,
  getRestApi: sdk.GetRestApiCommand,
  getStages: sdk.GetStagesCommand,
  tagResource: sdk.TagResourceCommand,
  untagResource: sdk.UntagResourceCommand,
  updateStage: sdk.UpdateStageCommand,
}) {}
