import { HOUR } from '../clock.ts'
import type { IamStatement, Kind } from '../engine/kind.ts'
import { versionsIam } from '../lambda/prune.ts'
import { EDGE_REGION } from '../sweep/pending.ts'
import { sweep, sweepIam } from '../sweep/sweep.ts'
import { EDGE_FUNCTIONS, markingIam } from '../sweep/writes.ts'
import { decide, decideDeletion } from './decide.ts'
import { importFunction } from './import.ts'
import { observe, type Seen } from './observe.ts'
import type { Memory } from './records.ts'
import { edgeFunctionSpec, type Spec } from './spec.ts'
import { tagFunction } from './writes.ts'

const iam: IamStatement[] = [
  ...versionsIam,
  ...markingIam,
  ...sweepIam,
  {
    actions: ['lambda:CreateFunction', 'lambda:UpdateFunctionCode', 'lambda:UpdateFunctionConfiguration'],
    resources: [EDGE_FUNCTIONS],
  },
  // Lambda fetches `code.s3` with the caller's rights. Only zips, so that this opens no state file or backup.
  { actions: ['s3:GetObject', 's3:GetObjectVersion'], resources: ['arn:*:s3:::*/*.zip'] },
  {
    actions: ['iam:PassRole'],
    condition: { StringEquals: { 'iam:PassedToService': 'lambda.amazonaws.com' } },
  },
  {
    actions: ['cloudfront:GetDistribution', 'cloudfront:UpdateDistribution'],
    resources: ['arn:*:cloudfront::*:distribution/*'],
  },
  // CloudFront replicates with the caller's rights, and makes its two service-linked roles on first use.
  { actions: ['lambda:EnableReplication*', 'lambda:DisableReplication*'], resources: [EDGE_FUNCTIONS] },
  {
    actions: ['iam:CreateServiceLinkedRole'],
    condition: {
      StringEquals: {
        'iam:AWSServiceName': ['replicator.lambda.amazonaws.com', 'logger.cloudfront.amazonaws.com'],
      },
    },
  },
]

export const edgeFunction: Kind<Spec, Seen, Memory> = {
  name: 'EdgeFunction',
  description:
    'Releases a Lambda@Edge function to CloudFront, and deletes it without waiting for its replicas.',
  schema: edgeFunctionSpec,
  identity: ['functionName'],
  columns: { Function: '.spec.functionName', Version: '.status.outputs.version' },
  iam,
  progressDeadline: HOUR,
  localPaths: ['code.path'],
  region: () => EDGE_REGION,
  describe: ({ functionName }) => `edge function ${functionName}`,
  affinity: ({ associations, functionName }) => associations?.[0]?.distributionId ?? functionName,
  observe,
  decide,
  decideDeletion,
  writeMark: tagFunction,
  sweep,
  import: { arguments: ['FUNCTION_NAME'], read: importFunction },
}
