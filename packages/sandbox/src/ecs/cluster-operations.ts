import type { ECS } from '@aws-sdk/client-ecs'
import { fail, type Operations } from '../service.ts'
import { lastPart, lookUp } from './look-up.ts'
import type { Registry } from './registry.ts'

export function clusterOperations(registry: Registry): Operations<ECS> {
  const { place, clusters } = registry
  const arnOf = (cluster: string) => place.arn('ecs', `cluster/${lastPart(cluster)}`)
  const describe = (cluster: string, status = 'ACTIVE') => ({
    clusterName: lastPart(cluster),
    clusterArn: arnOf(cluster),
    status,
  })
  return {
    createCluster({ clusterName = 'default' }) {
      if (!clusters.has(clusterName)) clusters.set(clusterName, new Map())
      return { cluster: describe(clusterName) }
    },
    listClusters: () => ({ clusterArns: [...clusters.keys()].map(arnOf) }),
    describeClusters({ clusters: asked = ['default'] }) {
      const { found, failures } = lookUp(asked.map(arnOf), (arn) =>
        clusters.has(lastPart(arn)) ? describe(arn) : undefined,
      )
      return { clusters: found, failures }
    },
    deleteCluster({ cluster }) {
      if ([...registry.services(cluster).values()].some(({ status }) => status !== 'INACTIVE')) {
        fail('ClusterContainsServicesException', 'The Cluster cannot be deleted while Services are active.')
      }
      clusters.delete(lastPart(cluster))
      return { cluster: describe(cluster, 'INACTIVE') }
    },
  }
}
