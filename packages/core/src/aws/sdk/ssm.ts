import * as sdk from '@aws-sdk/client-ssm'
import { aggregate } from './aggregate.ts'

export class SSM extends aggregate(sdk.SSMClient, {
  getParameter: sdk.GetParameterCommand,
  getParameters: sdk.GetParametersCommand,
}) {}
