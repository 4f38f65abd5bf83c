import * as sdk from '@aws-sdk/client-ecs'
import { aggregate } from './aggregate.ts'

export class ECS extends aggregate(sdk.ECSClient, {
  createService: sdk.CreateServiceCommand,
  deleteService: sdk.DeleteServiceCommand,
  deregisterTaskDefinition: sdk.DeregisterTaskDefinitionCommand,
  describeServiceDeployments: sdk.DescribeServiceDeploymentsCommand,
  describeServiceRevisions: sdk.DescribeServiceRevisionsCommand,
  describeServices: sdk.DescribeServicesCommand,
  describeTaskDefinition: sdk.DescribeTaskDefinitionCommand,
  describeTasks: sdk.DescribeTasksCommand,
  listServiceDeployments: sdk.ListServiceDeploymentsCommand,
  listTaskDefinitions: sdk.ListTaskDefinitionsCommand,
  listTasks: sdk.ListTasksCommand,
  registerTaskDefinition: sdk.RegisterTaskDefinitionCommand,
  runTask: sdk.RunTaskCommand,
  stopServiceDeployment: sdk.StopServiceDeploymentCommand,
  stopTask: sdk.StopTaskCommand,
  tagResource: sdk.TagResourceCommand,
  untagResource: sdk.UntagResourceCommand,
  updateService: sdk.UpdateServiceCommand,
}) {}
