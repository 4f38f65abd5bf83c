import type { ECR } from '../sdk/ecr.ts'
import type { ECS } from '../sdk/ecs.ts'
import type { Service } from '../service.ts'

const BUCKETS: [operations: RegExp, name: string, burst: number, perSecond: number][] = [
  [/^(Register|Deregister)TaskDefinition$/, 'task definition writes', 20, 1],
  [/TaskDefinitions?$/, 'task definition reads', 50, 20],
  [/(Service|StopServiceDeployment)$/, 'service writes', 50, 5],
  [/Services$/, 'service reads', 100, 20],
  [/^(Run|Stop)Task$/, 'task writes', 20, 20],
  [/Tasks$/, 'task reads', 100, 20],
  [/ServiceDeployments$/, 'service deployment reads', 50, 20],
  [/ServiceRevisions$/, 'service revision reads', 50, 20],
]

export const ecs: Service<ECS> = {
  name: 'ecs',
  load: async () => (await import('../sdk/ecs.ts')).ECS,
  quotas(operation) {
    const [, name = 'tags', burst = 20, perSecond = 10] = BUCKETS.find(([each]) => each.test(operation)) ?? []
    return [{ name: `ecs:${name}`, burst, perSecond }]
  },
  resource: (input) =>
    String(input.resourceArn ?? input.service ?? input.serviceName ?? input.family ?? input.cluster ?? '*'),
}

export const ecr: Service<ECR> = {
  name: 'ecr',
  load: async () => (await import('../sdk/ecr.ts')).ECR,
  // Far below ECR's own limit, which every pull in the account draws on too.
  quotas: () => [{ name: 'ecr:reads', burst: 100, perSecond: 100 }],
  resource: (input) => `repository ${input.repositoryName}`,
}
