import type { STS } from './sdk/sts.ts'
import type { Service } from './service.ts'

export const sts: Service<STS> = {
  name: 'sts',
  load: async () => (await import('./sdk/sts.ts')).STS,
  quotas: () => [],
}
