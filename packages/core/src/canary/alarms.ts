import type { CloudWatch } from '@aws-sdk/client-cloudwatch'
import type { Aws } from '../aws/aws.ts'
import { isAwsError } from '../aws/errors.ts'
import type { IamStatement } from '../aws/iam.ts'
import { allPages } from '../aws/paging.ts'
import type { Service } from '../aws/service.ts'
import type { Canary } from './spec.ts'

const cloudWatch: Service<CloudWatch> = {
  name: 'cloudwatch',
  load: async () => (await import('@aws-sdk/client-cloudwatch')).CloudWatch,
  quotas: (operation) => [{ name: `cloudwatch:${operation}`, perSecond: 9, burst: 9 }],
}

/** On every resource: with anything narrower, CloudWatch leaves composite alarms out. */
export const alarmsIam: IamStatement = { actions: ['cloudwatch:DescribeAlarms'] }

export interface Alarms {
  firing: { name: string; reason?: string }[]
  missing: string[]
  /** Why they could not be read, and whether that is likely to pass by itself. */
  unreadable?: { message: string; passing: boolean }
}

/** Trouble with CloudWatch is an answer, not an error: it must not keep a release from rolling back. */
export async function readAlarms(aws: Aws, canary: Canary | undefined): Promise<Alarms | undefined> {
  if (!canary) return undefined
  const AlarmNames = [...new Set(canary.alarms)]
  // With no names, CloudWatch would answer with every alarm in the account.
  if (AlarmNames.length === 0) return { firing: [], missing: [] }
  try {
    const found = await allPages(async (NextToken) => {
      const page = await aws.use(cloudWatch).describeAlarms({
        AlarmNames,
        AlarmTypes: ['MetricAlarm', 'CompositeAlarm'],
        MaxRecords: 100,
        NextToken,
      })
      return [[...(page.MetricAlarms ?? []), ...(page.CompositeAlarms ?? [])], page.NextToken]
    })
    return {
      firing: found
        .filter((alarm) => alarm.StateValue === 'ALARM')
        .map((alarm) => ({ name: alarm.AlarmName as string, reason: alarm.StateReason })),
      missing: AlarmNames.filter((name) => !found.some((alarm) => alarm.AlarmName === name)),
    }
  } catch (error) {
    if (!isAwsError(error)) throw error
    const passing = isAwsError(error, 'throttled', 'transient')
    return { firing: [], missing: [], unreadable: { message: error.message, passing } }
  }
}
