import * as sdk from '@aws-sdk/client-cloudformation'
import { aggregate } from './aggregate.ts'

export class CloudFormation extends aggregate(sdk.CloudFormationClient, {
  cancelUpdateStack: sdk.CancelUpdateStackCommand,
  continueUpdateRollback: sdk.ContinueUpdateRollbackCommand,
  createChangeSet: sdk.CreateChangeSetCommand,
  deleteChangeSet: sdk.DeleteChangeSetCommand,
  deleteStack: sdk.DeleteStackCommand,
  describeChangeSet: sdk.DescribeChangeSetCommand,
  describeEvents: sdk.DescribeEventsCommand,
  describeStackEvents: sdk.DescribeStackEventsCommand,
  describeStacks: sdk.DescribeStacksCommand,
  executeChangeSet: sdk.ExecuteChangeSetCommand,
  getTemplate: sdk.GetTemplateCommand,
  getTemplateSummary: sdk.GetTemplateSummaryCommand,
  listChangeSets: sdk.ListChangeSetsCommand,
  listStackResources: sdk.ListStackResourcesCommand,
  rollbackStack: sdk.RollbackStackCommand,
  updateTerminationProtection: sdk.UpdateTerminationProtectionCommand,
}) {}
