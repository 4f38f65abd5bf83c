import type { CloudFormation } from '@aws-sdk/client-cloudformation'
import { isAwsError } from './errors.ts'
import type { Service } from './service.ts'

export const cloudFormation: Service<CloudFormation> = {
  name: 'cloudformation',
  load: async () => (await import('@aws-sdk/client-cloudformation')).CloudFormation,
  // AWS publishes no rates. DescribeStacks has been seen to allow about five a second.
  quotas: (operation) => [{ name: `cloudformation:${operation}`, perSecond: 5, burst: 10 }],
  resource: (input) => `stack ${input.StackName ?? '*'}`,
}

/** CloudFormation reports a missing stack as a ValidationError, like nearly everything else. */
export async function unlessAbsent<T>(call: Promise<T>): Promise<T | undefined> {
  try {
    return await call
  } catch (error) {
    if (
      isAwsError(error, 'missing') ||
      (isAwsError(error) && /^Stack\b.* does not exist$/.test(error.detail))
    )
      return undefined
    throw error
  }
}
