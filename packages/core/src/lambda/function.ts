import type { FunctionConfiguration, GetFunctionResponse } from '@aws-sdk/client-lambda'
import type { Aws } from '../aws/aws.ts'
import { AwsError, unlessMissing } from '../aws/errors.ts'
import { SECOND } from '../clock.ts'
import { type Change, type Decision, stall, wait } from '../engine/decision.ts'
import type { Tags } from '../engine/marks.ts'
import { nonEmpty } from '../engine/object.ts'
import { hash, same } from '../hash.ts'
import { lambda } from './service.ts'

export const LATEST = '$LATEST'

/** `$LATEST` or a numbered version. One that comes from a listing has no state. */
export type Version = FunctionConfiguration & { Version: string; FunctionArn: string }

export interface UntaggedFunction {
  latest: Version
  reserved?: number
}

export interface LiveFunction extends UntaggedFunction {
  tags: Tags
}

/** For those who keep no mark in its tags, and so need no right to list them. */
export async function readUntagged(aws: Aws, FunctionName: string): Promise<UntaggedFunction | undefined> {
  const found = await unlessMissing(aws.use(lambda).getFunction({ FunctionName }))
  return found && untagged(found)
}

export async function readFunction(aws: Aws, FunctionName: string): Promise<LiveFunction | undefined> {
  const found = await unlessMissing(aws.use(lambda).getFunction({ FunctionName }))
  if (!found) return undefined
  if (!found.TagsError) return { ...untagged(found), tags: found.Tags ?? {} }
  // Lambda answers 200 with no tags, which would pass for a function with no owner and no pending deletion.
  const { ErrorCode: code = '', Message: detail = code } = found.TagsError
  const denied = code.startsWith('AccessDenied')
  const remedy = denied ? `Allow lambda:ListTags on ${found.Configuration?.FunctionArn}: ` : ''
  const message = `${remedy}GetFunction left the tags out (${detail})`
  throw new AwsError(denied ? 'denied' : 'transient', 'GetFunction', code, detail, message)
}

const untagged = ({ Configuration, Concurrency }: GetFunctionResponse): UntaggedFunction => ({
  latest: Configuration as Version,
  reserved: Concurrency?.ReservedConcurrentExecutions,
})

/** The version behind a number or an alias, with its state. */
export async function readVersion(aws: Aws, FunctionName: string, Qualifier: string) {
  const found = await unlessMissing(aws.use(lambda).getFunction({ FunctionName, Qualifier }))
  return found?.Configuration as Version | undefined
}

/** Lambda refuses to update or publish a function that is Pending or mid-update. */
export function awaitIdle<Memory>(latest: Version): Decision<Memory> | undefined {
  const { FunctionName: name, State, LastUpdateStatus } = latest
  if (State === 'Pending') {
    return wait('FunctionPending', `Waiting for function ${name} to leave the state Pending.`, 2 * SECOND)
  }
  if (LastUpdateStatus === 'InProgress') {
    return wait('FunctionUpdating', `Waiting for an update of function ${name} to finish.`, 2 * SECOND)
  }
  return undefined
}

const because = (reason: string | undefined) => (reason ? `: ${reason.replace(/\.$/, '')}` : '')

/** Nothing once `$LATEST` is fit to be compared and published. */
export function awaitPublishable<Memory>(latest: Version): Decision<Memory> | undefined {
  const { FunctionName: name, State, LastUpdateStatus, Environment } = latest
  const busy = awaitIdle<Memory>(latest)
  if (busy) return busy
  if (State === 'Failed') {
    return stall('FunctionFailed', `Function ${name} failed${because(latest.StateReason)}. Correct it.`)
  }
  if (LastUpdateStatus === 'Failed') {
    const why = because(latest.LastUpdateStatusReason)
    return stall('FunctionFailed', `The last update of function ${name} failed${why}. Update it again.`)
  }
  // Lambda then leaves the variables out, and a change to them would go unseen.
  if (Environment?.Error) {
    const message = `The environment of function ${name} cannot be read${because(Environment.Error.Message)}. Allow kms:Decrypt on its key.`
    return stall('EnvironmentUnreadable', message)
  }
  return undefined
}

/** Nothing once a version that `readVersion` gave is Active. */
export function awaitActive<Memory>(version: Version): Decision<Memory> | undefined {
  const { Version: number, State = 'Active', StateReason } = version
  if (State === 'Active') return undefined
  if (State === 'Pending') {
    return wait('VersionPending', `Waiting for version ${number} to become Active.`, 2 * SECOND)
  }
  const remedy = State === 'Inactive' ? 'Invoke it once to wake it.' : 'Correct the function.'
  return stall('VersionNotActive', `Version ${number} is ${State}${because(StateReason)}. ${remedy}`)
}

/**
 * All that a version freezes, without what Lambda reports about it. A setting that was removed reads back
 * empty, and one that was never set is absent, so the two are made alike. Publishing replaces the description.
 */
function contentOf(version: Version) {
  const { VpcConfig: vpc } = version
  return {
    code: version.CodeSha256,
    runtime: version.Runtime,
    handler: version.Handler,
    role: version.Role,
    memorySize: version.MemorySize,
    timeout: version.Timeout,
    architectures: version.Architectures,
    packageType: version.PackageType,
    layers: nonEmpty(version.Layers?.map((layer) => layer.Arn)),
    environment: nonEmpty(version.Environment?.Variables),
    kmsKey: version.KMSKeyArn || undefined,
    vpc: nonEmpty(vpc?.SubnetIds) && {
      subnets: vpc?.SubnetIds?.toSorted(),
      securityGroups: vpc?.SecurityGroupIds?.toSorted(),
      ipv6: vpc?.Ipv6AllowedForDualStack || undefined,
    },
    deadLetterQueue: version.DeadLetterConfig?.TargetArn || undefined,
    ephemeralStorage: version.EphemeralStorage?.Size,
    logging: version.LoggingConfig,
    fileSystems: nonEmpty(version.FileSystemConfigs),
    snapStart: version.SnapStart?.ApplyOn === 'PublishedVersions' || undefined,
    tracing: version.TracingConfig?.Mode,
    image: nonEmpty(version.ImageConfigResponse?.ImageConfig),
    tenancy: version.TenancyConfig,
    capacityProvider: version.CapacityProviderConfig,
    durability: version.DurableConfig,
    runtimeConfig: version.RuntimeConfig,
    accelerator: version.AcceleratorConfig,
  }
}

/** Equal for `$LATEST` and a version exactly when publishing would add nothing. */
export const fingerprintOf = (version: Version): string => hash(contentOf(version), 12)

/** How two versions differ. The values of environment variables are never given. */
export function differences(from: Version, to: Version): Change[] {
  const { environment: had = {}, ...before } = contentOf(from)
  const { environment: has = {}, ...after } = contentOf(to)
  const settings = (Object.keys(after) as (keyof typeof after)[])
    .filter((field) => !same(before[field], after[field]))
    .map((field) =>
      field === 'code' || field === 'image'
        ? { field, note: 'changed' }
        : { field, from: before[field], to: after[field] },
    )
  const variables = Object.keys({ ...had, ...has })
    .filter((name) => had[name] !== has[name])
    .sort()
    .map((name) => ({
      field: `environment.${name}`,
      note: name in had ? (name in has ? 'changed' : 'removed') : 'added',
    }))
  return [...settings, ...variables]
}
