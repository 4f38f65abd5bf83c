import { HOUR } from '../clock.ts'
import type { Kind } from '../engine/kind.ts'
import { markingIam } from '../sweep/writes.ts'
import { decide, decideDeletion } from './decide.ts'
import { ACTIONS } from './iam.ts'
import { importStack } from './import.ts'
import { observe, type Seen } from './observe.ts'
import { preview } from './preview.ts'
import type { Memory } from './records.ts'
import { tidyUp } from './release.ts'
import { type Spec, stackSpec } from './spec.ts'
import { inlineTemplate } from './template.ts'

export const stack: Kind<Spec, Seen, Memory> = {
  name: 'Stack',
  description:
    'Keeps a CloudFormation stack on its template, and gets it out of any state that it is stuck in.',
  schema: stackSpec,
  identity: ['stackName'],
  columns: { Stack: '.spec.stackName' },
  // What the stack's own resources need belongs to its service role.
  iam: [
    { actions: ACTIONS.map((action) => `cloudformation:${action}`) },
    {
      actions: ['iam:PassRole'],
      condition: { StringEquals: { 'iam:PassedToService': 'cloudformation.amazonaws.com' } },
    },
    {
      actions: [
        'ecs:DescribeServices',
        'ecs:DescribeTasks',
        'ecs:ListServiceDeployments',
        'ecs:StopServiceDeployment',
      ],
      resources: ['service', 'service-deployment', 'task'].map((type) => `arn:*:ecs:*:*:${type}/*`),
    },
    { actions: ['ecs:DescribeTaskDefinition', 'ecs:ListTasks'] },
    { actions: ['ecr:BatchGetImage'], resources: ['arn:*:ecr:*:*:repository/*'] },
    ...markingIam,
  ],
  progressDeadline: HOUR,
  retainByDefault: true,
  lateMark: true,
  localPaths: ['templateFile'],
  inline: inlineTemplate,
  describe: ({ stackName }) => `stack ${stackName}`,
  observe,
  decide,
  decideDeletion,
  beforeRetaining: tidyUp,
  preview,
  writeMark: () => undefined,
  import: { arguments: ['STACK_NAME'], read: importStack },
}
