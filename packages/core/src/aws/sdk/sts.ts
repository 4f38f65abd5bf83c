import * as sdk from '@aws-sdk/client-sts'
import { aggregate } from './aggregate.ts'

export class STS extends aggregate(sdk.STSClient, {
  getCallerIdentity: sdk.GetCallerIdentityCommand,
}) {}

export { getDefaultRoleAssumer } from '@aws-sdk/client-sts'
