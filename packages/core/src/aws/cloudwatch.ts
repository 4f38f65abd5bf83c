import type { LoadBalancer } from '@aws-sdk/client-ecs'
import type { Aws } from './aws.ts'
import { allPages } from './paging.ts'
import type { CloudWatch } from './sdk/cloudwatch.ts'
import type { Service } from './service.ts'

export const cloudWatch: Service<CloudWatch> = {
  name: 'cloudwatch',
  load: async () => (await import('./sdk/cloudwatch.ts')).CloudWatch,
  quotas: (operation) => [{ name: `cloudwatch:${operation}`, perSecond: 9, burst: 9 }],
}

export interface Alarm {
  name: string
  firing: boolean
  reason?: string
}

/** The metric and composite alarms of these names that exist. */
export async function readAlarms(aws: Aws, AlarmNames: string[]): Promise<Alarm[]> {
  // With no names, CloudWatch would answer with every alarm in the account.
  if (AlarmNames.length === 0) return []
  const found = await allPages(async (NextToken) => {
    const page = await aws.use(cloudWatch).describeAlarms({
      AlarmNames,
      AlarmTypes: ['MetricAlarm', 'CompositeAlarm'],
      MaxRecords: 100,
      NextToken,
    })
    return [[...(page.MetricAlarms ?? []), ...(page.CompositeAlarms ?? [])], page.NextToken]
  })
  return found.map(({ AlarmName = '', StateValue, StateReason }) => ({
    name: AlarmName,
    firing: StateValue === 'ALARM',
    reason: StateReason,
  }))
}

interface Query {
  namespace: string
  name: string
  dimensions: Record<string, string>
  region?: string
  statistic: 'Sum' | 'Average'
}

/** Each metric's values, by the minute. All are in the region of the first. */
export async function readMinutes(
  aws: Aws,
  from: number,
  to: number,
  queries: Query[],
): Promise<Map<number, number>[]> {
  if (from >= to) return []
  const MetricDataQueries = queries.map(({ namespace, name, dimensions, statistic }, index) => ({
    Id: `m${index}`,
    MetricStat: {
      Metric: {
        Namespace: namespace,
        MetricName: name,
        Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
      },
      Period: 60,
      Stat: statistic,
    },
  }))
  const results = await allPages(async (NextToken) => {
    const page = await aws
      .inRegion(queries[0]?.region ?? aws.region)
      .use(cloudWatch)
      .getMetricData({ MetricDataQueries, StartTime: new Date(from), EndTime: new Date(to), NextToken })
    return [page.MetricDataResults, page.NextToken]
  })
  return MetricDataQueries.map(({ Id }) => {
    const points = results
      .filter((each) => each.Id === Id)
      .flatMap(({ Timestamps = [], Values = [] }) =>
        Timestamps.map((at, index) => [Number(at), Values[index] ?? 0] as const),
      )
    return new Map(points)
  })
}

const LOAD_BALANCERS = 'AWS/ApplicationELB'

/** The Application Load Balancers that have reported requests for a target group, as their dimension. */
async function balancersOf(aws: Aws, targetGroup: string): Promise<string[]> {
  const metrics = await allPages(async (NextToken) => {
    const page = await aws.use(cloudWatch).listMetrics({
      Namespace: LOAD_BALANCERS,
      MetricName: 'RequestCount',
      Dimensions: [{ Name: 'TargetGroup', Value: targetGroup }],
      NextToken,
    })
    return [page.Metrics, page.NextToken]
  })
  return metrics.flatMap(
    ({ Dimensions }) => Dimensions?.find(({ Name }) => Name === 'LoadBalancer')?.Value ?? [],
  )
}

/**
 * The metrics of a service's target groups. A new metric is slow to be listed, so a blue/green deployment's
 * other group is taken to be behind the same load balancer.
 */
export async function targetGroupMetrics(aws: Aws, loadBalancers: LoadBalancer[] = []) {
  const pairs = loadBalancers.map(async ({ targetGroupArn, advancedConfiguration }) => {
    const groups = [targetGroupArn, advancedConfiguration?.alternateTargetGroupArn].flatMap(
      (arn) => arn?.split(':').at(-1) ?? [],
    )
    const balancers = await Promise.all(groups.map((group) => balancersOf(aws, group)))
    return [...new Set(balancers.flat())].flatMap((LoadBalancer) =>
      groups.map((TargetGroup) => ({ LoadBalancer, TargetGroup })),
    )
  })
  return (await Promise.all(pairs)).flat().map((dimensions) => ({
    requests: { namespace: LOAD_BALANCERS, name: 'RequestCount', dimensions },
    errors: { namespace: LOAD_BALANCERS, name: 'HTTPCode_Target_5XX_Count', dimensions },
  }))
}
