import type { SSM } from './sdk/ssm.ts'
import type { Service } from './service.ts'

export const ssm: Service<SSM> = {
  name: 'ssm',
  load: async () => (await import('./sdk/ssm.ts')).SSM,
  // One quota covers all reads, the applications' own included.
  quotas: () => [{ name: 'ssm:Get', perSecond: 40, burst: 40 }],
  resource: (input) => `parameter ${input.Name ?? input.Names}`,
}
