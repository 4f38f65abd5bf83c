import type { IamStatement } from '../aws/iam.ts'

const ecs = (...operations: string[]) => operations.map((operation) => `ecs:${operation}`)
const arns = (...types: string[]) => types.map((type) => `arn:*:ecs:*:*:${type}/*`)

export const iam: IamStatement[] = [
  {
    actions: ecs('DescribeServices', 'CreateService', 'UpdateService', 'DeleteService', 'UntagResource'),
    resources: arns('service'),
  },
  {
    actions: ecs(
      'ListServiceDeployments',
      'DescribeServiceDeployments',
      'DescribeServiceRevisions',
      'StopServiceDeployment',
    ),
    resources: arns('service', 'service-deployment', 'service-revision'),
  },
  { actions: ecs('TagResource'), resources: arns('service', 'task-definition') },
  { actions: ecs('RegisterTaskDefinition'), resources: arns('task-definition') },
  { actions: ecs('DescribeTasks'), resources: arns('task') },
  // These take no resource, or none that a service's tasks have.
  { actions: ecs('DescribeTaskDefinition', 'ListTaskDefinitions', 'DeregisterTaskDefinition', 'ListTasks') },
  { actions: ['ecr:BatchGetImage'], resources: ['arn:*:ecr:*:*:repository/*'] },
  {
    actions: ['iam:PassRole'],
    condition: { StringEquals: { 'iam:PassedToService': ['ecs-tasks.amazonaws.com', 'ecs.amazonaws.com'] } },
  },
]
