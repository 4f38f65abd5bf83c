import * as sdk from '@aws-sdk/client-cloudwatch-logs'
import { aggregate } from './aggregate.ts'

export class CloudWatchLogs extends aggregate(sdk.CloudWatchLogsClient, {
  deleteLogGroup: sdk.DeleteLogGroupCommand,
  deleteRetentionPolicy: sdk.DeleteRetentionPolicyCommand,
  describeLogGroups: sdk.DescribeLogGroupsCommand,
  getLogEvents: sdk.GetLogEventsCommand,
  putRetentionPolicy: sdk.PutRetentionPolicyCommand,
}) {}
