import * as sdk from '@aws-sdk/client-sqs'
import { aggregate } from './aggregate.ts'

export class SQS extends aggregate(sdk.SQSClient, {
  deleteMessageBatch: sdk.DeleteMessageBatchCommand,
  receiveMessage: sdk.ReceiveMessageCommand,
}) {
  // By itself the client calls the host in the queue's URL, even where AWS_ENDPOINT_URL names another.
  constructor(config: object) {
    super({ ...config, useQueueUrlAsEndpoint: false })
  }
}
