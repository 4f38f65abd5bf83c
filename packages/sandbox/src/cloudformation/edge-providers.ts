import type { CloudFront, DistributionConfig } from '@aws-sdk/client-cloudfront'
import type { CreateFunctionRequest, Lambda } from '@aws-sdk/client-lambda'
import { cloudfront } from '../cloudfront/cloudfront.ts'
import { lambda } from '../lambda/lambda.ts'
import { Fault } from '../service.ts'
import { call, type Job, type Provider, replacedBy, typed, until, type Work } from './provider.ts'
import type { Properties } from './template.ts'

const functions = (job: Job) => call<Lambda>(job.place.get(lambda).operations)
const distributions = (job: Job) => call<CloudFront>(job.place.get(cloudfront).operations)

/** Whatever has gone already counts as deleted. */
function remove(work: () => unknown): void {
  try {
    work()
  } catch (error) {
    if (!(error instanceof Fault)) throw error
    if (!/NotFound|NoSuch/.test(error.code)) throw new Fault('InvalidRequest', error.message)
  }
}

function settingsOf({ resource }: Job) {
  const { Code, Tags, ...settings } = typed(resource.properties)
  const { ZipFile, ...location } = (Code ?? {}) as Properties
  const code = { ...location, ZipFile: ZipFile ? Buffer.from(String(ZipFile)) : undefined }
  return { settings: settings as unknown as CreateFunctionRequest, code }
}

const idle = (job: Job, FunctionName = job.resource.physicalId): Work =>
  until(2000, () => {
    const { State, LastUpdateStatus } = functions(job).getFunctionConfiguration({ FunctionName })
    return State !== 'Pending' && LastUpdateStatus !== 'InProgress'
  })

export const lambdaFunction: Provider = {
  replaces: replacedBy('FunctionName', 'PackageType'),
  *create(job) {
    const { settings, code } = settingsOf(job)
    const FunctionName = settings.FunctionName ?? job.generatedName
    const { FunctionArn } = functions(job).createFunction({
      ...settings,
      FunctionName,
      Code: code,
      Tags: { ...job.tags },
    })
    job.identify(FunctionName, { Arn: FunctionArn })
    yield* idle(job)
  },
  *update(job) {
    const { settings, code } = settingsOf(job)
    const FunctionName = job.resource.physicalId
    yield* idle(job)
    functions(job).updateFunctionConfiguration({ ...settings, FunctionName })
    yield* idle(job)
    functions(job).updateFunctionCode({ ...code, FunctionName })
    functions(job).tagResource({ Resource: String(job.resource.attributes.Arn), Tags: job.tags })
    yield* idle(job)
  },
  *delete(job) {
    yield 2000
    remove(() => functions(job).deleteFunction({ FunctionName: job.resource.physicalId }))
  },
}

export const lambdaVersion: Provider = {
  replaces: () => 'Always',
  *create(job) {
    const { FunctionName, Description } = job.resource.properties as Record<string, string>
    yield* idle(job, FunctionName)
    const { FunctionArn, Version } = functions(job).publishVersion({ FunctionName, Description })
    job.identify(String(FunctionArn), { FunctionArn, Version })
    yield* idle(job)
  },
  *delete(job) {
    yield 2000
    remove(() => functions(job).deleteFunction({ FunctionName: job.resource.physicalId }))
  },
}

/** CloudFront's API counts each list, where a template just has the list. */
function counted(value: unknown): unknown {
  if (Array.isArray(value)) return { Quantity: value.length, Items: value.map(counted) }
  if (typeof value !== 'object' || value === null) return value
  const fields = Object.fromEntries(Object.entries(value).map(([key, each]) => [key, counted(each)]))
  return 'TargetOriginId' in value ? { LambdaFunctionAssociations: { Quantity: 0 }, ...fields } : fields
}

const configOf = ({ resource }: Job, CallerReference: string | undefined) =>
  ({
    ...(counted(typed(resource.properties).DistributionConfig) as object),
    CallerReference,
  }) as DistributionConfig

const read = (job: Job) => distributions(job).getDistribution({ Id: job.resource.physicalId })

const deployed = (job: Job): Work => until(30_000, () => read(job).Distribution?.Status === 'Deployed')

function* reconfigure(job: Job, edit: (live: DistributionConfig) => DistributionConfig): Work {
  yield* deployed(job)
  const { Distribution, ETag } = read(job)
  const DistributionConfig = edit(Distribution?.DistributionConfig as DistributionConfig)
  distributions(job).updateDistribution({ Id: job.resource.physicalId, IfMatch: ETag, DistributionConfig })
  yield* deployed(job)
}

export const distribution: Provider = {
  replaces: () => 'Never',
  *create(job) {
    const { Distribution } = distributions(job).createDistribution({
      DistributionConfig: configOf(job, job.generatedName),
    })
    job.identify(String(Distribution?.Id), { Id: Distribution?.Id, DomainName: Distribution?.DomainName })
    yield* deployed(job)
  },
  update: (job) => reconfigure(job, (live) => configOf(job, live.CallerReference)),
  *delete(job) {
    yield* reconfigure(job, (live) => ({ ...live, Enabled: false }))
    remove(() =>
      distributions(job).deleteDistribution({ Id: job.resource.physicalId, IfMatch: read(job).ETag }),
    )
  },
}
