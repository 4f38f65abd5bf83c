import type { IamStatement } from './iam.ts'
import type { SQS } from './sdk/sqs.ts'
import type { Service } from './service.ts'

/** A standard queue's URL. Its group is the region. */
export const QUEUE_URL = /^https:\/\/sqs\.([a-z0-9-]+)\.amazonaws\.(?:com|com\.cn|eu)\/\d{12}\/[\w-]{1,80}$/

export const A_QUEUE_URL =
  "must be a standard SQS queue's URL, such as https://sqs.eu-west-1.amazonaws.com/111122223333/evenkeel-events"

export const EVENTS_IAM: IamStatement[] = [
  { actions: ['sqs:ReceiveMessage', 'sqs:DeleteMessage'], resources: ['arn:*:sqs:*:*:evenkeel-*'] },
]

export const sqs: Service<SQS> = {
  name: 'sqs',
  load: async () => (await import('./sdk/sqs.ts')).SQS,
  quotas: () => [],
  action: (operation) => `sqs:${operation.replace(/Batch$/, '')}`,
  resource: ({ QueueUrl }, region) =>
    `arn:aws:sqs:${region}:${String(QueueUrl).split('/').slice(-2).join(':')}`,
}
