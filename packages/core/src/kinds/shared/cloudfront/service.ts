import type { CloudFront } from '../../../aws/sdk/cloudfront.ts'
import type { Quota, Service } from '../../../aws/service.ts'
import { EDGE_REGION } from '../sweep/pending.ts'
import { watchForUnknownElements } from './unknown-elements.ts'

// CloudFront publishes no rates. These are cautious, and the budget slows further when it is throttled.
const READS: Quota = { name: 'cloudfront', perSecond: 10, burst: 20 }
const UPDATES: Quota = { name: 'cloudfront:UpdateDistribution', perSecond: 1 / 2, burst: 5 }

export const cloudfront: Service<CloudFront> = {
  name: 'cloudfront',
  region: EDGE_REGION,
  async load() {
    const sdk = await import('../../../aws/sdk/cloudfront.ts')
    return class extends sdk.CloudFront {
      constructor(config: object) {
        super(config)
        watchForUnknownElements(this)
      }
    }
  },
  quotas: (operation) => [operation === 'UpdateDistribution' ? UPDATES : READS],
  resource: ({ Id }) => (Id ? `arn:aws:cloudfront::*:distribution/${Id}` : '*'),
}
