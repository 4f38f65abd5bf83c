import { unlessMissing } from './errors.ts'
import type { CloudFormation } from './sdk/cloudformation.ts'
import type { Service } from './service.ts'

export const cloudFormation: Service<CloudFormation> = {
  name: 'cloudformation',
  load: async () => (await import('./sdk/cloudformation.ts')).CloudFormation,
  // AWS publishes no rates. DescribeStacks has been seen to allow about five a second.
  quotas: (operation) => [{ name: `cloudformation:${operation}`, perSecond: 5, burst: 10 }],
  resource: (input) => `stack ${input.StackName ?? '*'}`,
}

/** CloudFormation reports a missing stack as a ValidationError, like nearly everything else. */
export const unlessAbsent = <T>(call: Promise<T>): Promise<T | undefined> =>
  unlessMissing(call, /^Stack\b.* does not exist$/)
