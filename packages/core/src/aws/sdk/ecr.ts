import * as sdk from '@aws-sdk/client-ecr'
import { aggregate } from './aggregate.ts'

export class ECR extends aggregate(sdk.ECRClient, {
  batchGetImage: sdk.BatchGetImageCommand,
  describeImages: sdk.DescribeImagesCommand,
  describePullThroughCacheRules: sdk.DescribePullThroughCacheRulesCommand,
  describeRepositories: sdk.DescribeRepositoriesCommand,
  getAuthorizationToken: sdk.GetAuthorizationTokenCommand,
}) {}
