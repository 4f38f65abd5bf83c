import type { STS } from '@aws-sdk/client-sts'
import type { Service } from './service.ts'

export const sts: Service<STS> = {
  name: 'sts',
  load: async () => (await import('@aws-sdk/client-sts')).STS,
  quotas: () => [],
}
