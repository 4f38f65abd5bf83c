import type { CloudWatchLogs } from './sdk/cloudwatch-logs.ts'
import type { Service } from './service.ts'

export const logs: Service<CloudWatchLogs> = {
  name: 'logs',
  load: async () => (await import('./sdk/cloudwatch-logs.ts')).CloudWatchLogs,
  quotas: (operation) => [{ name: `logs:${operation}`, perSecond: 5, burst: 5 }],
}
