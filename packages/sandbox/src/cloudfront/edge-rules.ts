import type { LambdaFunctionAssociation } from '@aws-sdk/client-cloudfront'
import type { FunctionConfiguration } from '@aws-sdk/client-lambda'
import { isEmpty } from '../collections.ts'
import { lambda } from '../lambda/lambda.ts'
import type { Place } from '../place.ts'
import { Fault } from '../service.ts'
import { SECOND } from '../time.ts'
import { refuse } from './config.ts'

const MB = 1024 * 1024
const LIMITS = { memory: 10_240, timeout: 30, code: 50 * MB }
const OLD_VIEWER_LIMITS = { memory: 128, timeout: 5, code: MB }
const TRUST_LAG = 45 * SECOND

/** Lambda takes any function. It is CloudFront that refuses an unsuitable one, when it is associated. */
export class EdgeRules {
  private readonly firstSeen = new Map<string, number>()

  constructor(private readonly place: Place) {}

  check({ LambdaFunctionARN: arn = '', EventType }: LambdaFunctionAssociation): void {
    const version = this.find(arn)
    const old = EventType?.startsWith('viewer') && this.place.is('cloudfrontOldViewerLimits')
    const most = old ? OLD_VIEWER_LIMITS : LIMITS
    const { State, MemorySize = 0, CodeSize = 0, Timeout = 0, Role = '' } = version
    const atMost = (what: string, value: number, limit: number) => {
      if (value <= limit) return
      refuse(
        `The function ${what} for functions that are triggered by a CloudFront event: ${value} Max allowed: ${limit} Function: ${arn}`,
      )
    }

    if (State !== 'Active') {
      refuse(`The function must be in an Active state. The current state for function ${arn} is ${State}`)
    }
    if (!isEmpty(version.Environment?.Variables)) {
      refuse(`The function cannot have environment variables. Function: ${arn}`)
    }
    if (version.Architectures?.includes('arm64')) {
      refuse('Lambda@Edge does not support functions with an architecture of arm64')
    }
    if (version.PackageType === 'Image') {
      refuse('Lambda@Edge does not support functions with a repository type of ECR')
    }
    const feature = unsupportedFeature(version)
    if (feature) refuse(`The function cannot have ${feature}. Function: ${arn}`)
    atMost('memory size is larger than the maximum allowed size', MemorySize, most.memory)
    atMost('code size is larger than the maximum allowed size', CodeSize, most.code)
    atMost('timeout is larger than the maximum allowed', Timeout, most.timeout)
    if (!this.trusts(Role)) {
      refuse(
        `The function execution role must be assumable with edgelambda.amazonaws.com as well as lambda.amazonaws.com principals. Update the IAM role and try again. Role: ${Role}`,
      )
    }
  }

  private find(arn: string): FunctionConfiguration {
    const [, , , region, account, , name = '', number = ''] = arn.split(':')
    if (region !== 'us-east-1') refuse(`The function must be in region 'us-east-1'. ARN: ${arn}`)
    if (!/^\d+$/.test(number)) {
      refuse(
        `The function ARN must reference a specific function version. (The ARN must end with the version number.) ARN: ${arn}`,
      )
    }
    if (account !== this.place.account) {
      refuse(`The function must be in the distribution's account. ARN: ${arn}`)
    }
    try {
      return this.place.get(lambda).function(name).version(number).config
    } catch (error) {
      if (error instanceof Fault) refuse(`The function does not exist. Function: ${arn}`)
      throw error
    }
  }

  /** Roles are taken on trust, unless the name says otherwise. */
  private trusts(role: string): boolean {
    const { place } = this
    const since = this.firstSeen.get(role) ?? place.now()
    this.firstSeen.set(role, since)
    const lagging = place.is('cloudfrontSeesRolesLate') && place.now() < since + TRUST_LAG
    return !lagging && !role.includes('lambda-only')
  }
}

function unsupportedFeature(version: FunctionConfiguration): string | undefined {
  const features = {
    layers: version.Layers?.length,
    'a VPC configuration': version.VpcConfig?.SubnetIds?.length,
    'a dead-letter queue': version.DeadLetterConfig?.TargetArn,
    'active tracing': version.TracingConfig?.Mode === 'Active',
    'more than 512 MB of ephemeral storage': (version.EphemeralStorage?.Size ?? 0) > 512,
    [`the runtime ${version.Runtime}`]: !/^(nodejs|python)/.test(version.Runtime ?? ''),
  }
  return Object.keys(features).find((name) => features[name])
}
