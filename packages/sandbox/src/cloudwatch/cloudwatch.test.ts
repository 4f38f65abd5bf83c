import { CloudWatch } from '@aws-sdk/client-cloudwatch'
import { expect, test } from 'vitest'
import { createWorld } from '../../../../test/support/index.ts'

test('putting an alarm again replaces its settings, and keeps its state', async () => {
  const aws = (await createWorld()).client(CloudWatch)
  const alarm = { AlarmName: 'errors', EvaluationPeriods: 1, ComparisonOperator: 'GreaterThanThreshold' }
  await aws.putMetricAlarm({ ...alarm, AlarmDescription: 'old', Threshold: 1 })
  await aws.setAlarmState({ AlarmName: 'errors', StateValue: 'ALARM', StateReason: 'too many' })
  await aws.putMetricAlarm({ ...alarm, Threshold: 2 })
  const [live] = (await aws.describeAlarms({})).MetricAlarms
  expect([live.StateValue, live.Threshold, live.AlarmDescription]).toEqual(['ALARM', 2, undefined])
})
