import * as sdk from '@aws-sdk/client-cloudwatch'
import { aggregate } from './aggregate.ts'

export class CloudWatch extends aggregate(sdk.CloudWatchClient, {
  describeAlarms: sdk.DescribeAlarmsCommand,
  getMetricData: sdk.GetMetricDataCommand,
  listMetrics: sdk.ListMetricsCommand,
}) {}
