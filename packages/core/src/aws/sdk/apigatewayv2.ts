import * as sdk from '@aws-sdk/client-apigatewayv2'
import { aggregate } from './aggregate.ts'

export class ApiGatewayV2 extends aggregate(sdk.ApiGatewayV2Client, {
  createDeployment: sdk.CreateDeploymentCommand,
  createStage: sdk.CreateStageCommand,
  deleteAccessLogSettings: sdk.DeleteAccessLogSettingsCommand,
  deleteDeployment: sdk.DeleteDeploymentCommand,
  deleteRouteSettings: sdk.DeleteRouteSettingsCommand,
  deleteStage: sdk.DeleteStageCommand,
  getApi: sdk.GetApiCommand,
  getAuthorizers: sdk.GetAuthorizersCommand,
  getDeployment: sdk.GetDeploymentCommand,
  getDeployments: sdk.GetDeploymentsCommand,
  getIntegrationResponses: sdk.GetIntegrationResponsesCommand,
  getIntegrations: sdk.GetIntegrationsCommand,
  getModels: sdk.GetModelsCommand,
  getRouteResponses: sdk.GetRouteResponsesCommand,
  getRoutes: sdk.GetRoutesCommand,
  getStages: sdk.GetStagesCommand,
  tagResource: sdk.TagResourceCommand,
  untagResource: sdk.UntagResourceCommand,
  updateStage: sdk.UpdateStageCommand,
}) {}
