import type { CloudFront, DistributionConfig } from '@aws-sdk/client-cloudfront'
import { cloudfront } from '../../cloudfront/cloudfront.ts'
import { SECOND } from '../../time.ts'
import { until, type Work } from '../work.ts'
import { call, deleting, type Job, type Provider, typed } from './provider.ts'

const distributions = (job: Job) => call<CloudFront>(job.place.get(cloudfront).operations)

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

const deployed = (job: Job): Work => until(30 * SECOND, () => read(job).Distribution?.Status === 'Deployed')

function* reconfigure(job: Job, edit: (live: DistributionConfig) => DistributionConfig): Work {
  yield* deployed(job)
  const { Distribution, ETag } = read(job)
  const DistributionConfig = edit(Distribution?.DistributionConfig as DistributionConfig)
  distributions(job).updateDistribution({ Id: job.resource.physicalId, IfMatch: ETag, DistributionConfig })
  yield* deployed(job)
}

export const distribution: Provider = {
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
    deleting(() =>
      distributions(job).deleteDistribution({ Id: job.resource.physicalId, IfMatch: read(job).ETag }),
    )
  },
}
