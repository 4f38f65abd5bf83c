import * as sdk from '@aws-sdk/client-cloudfront'
import { aggregate } from './aggregate.ts'

export class CloudFront extends aggregate(sdk.CloudFrontClient, {
  getDistribution: sdk.GetDistributionCommand,
  listDistributions: sdk.ListDistributionsCommand,
  updateDistribution: sdk.UpdateDistributionCommand,
}) {}
