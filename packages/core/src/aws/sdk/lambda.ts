import * as sdk from '@aws-sdk/client-lambda'
import { aggregate } from './aggregate.ts'

export class Lambda extends aggregate(sdk.LambdaClient, {
  createAlias: sdk.CreateAliasCommand,
  createFunction: sdk.CreateFunctionCommand,
  deleteAlias: sdk.DeleteAliasCommand,
  deleteFunction: sdk.DeleteFunctionCommand,
  deleteProvisionedConcurrencyConfig: sdk.DeleteProvisionedConcurrencyConfigCommand,
  getAccountSettings: sdk.GetAccountSettingsCommand,
  getAlias: sdk.GetAliasCommand,
  getFunction: sdk.GetFunctionCommand,
  getFunctionUrlConfig: sdk.GetFunctionUrlConfigCommand,
  getPolicy: sdk.GetPolicyCommand,
  getProvisionedConcurrencyConfig: sdk.GetProvisionedConcurrencyConfigCommand,
  invoke: sdk.InvokeCommand,
  listAliases: sdk.ListAliasesCommand,
  listEventSourceMappings: sdk.ListEventSourceMappingsCommand,
  listFunctions: sdk.ListFunctionsCommand,
  listProvisionedConcurrencyConfigs: sdk.ListProvisionedConcurrencyConfigsCommand,
  listVersionsByFunction: sdk.ListVersionsByFunctionCommand,
  publishVersion: sdk.PublishVersionCommand,
  putProvisionedConcurrencyConfig: sdk.PutProvisionedConcurrencyConfigCommand,
  tagResource: sdk.TagResourceCommand,
  untagResource: sdk.UntagResourceCommand,
  updateAlias: sdk.UpdateAliasCommand,
  updateFunctionCode: sdk.UpdateFunctionCodeCommand,
  updateFunctionConfiguration: sdk.UpdateFunctionConfigurationCommand,
}) {}
