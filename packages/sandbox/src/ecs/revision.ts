import type { ServiceConnectConfiguration, ServiceRevision, TaskDefinition } from '@aws-sdk/client-ecs'
import { given, shuffled, without } from '../collections.ts'
import { digestOf } from '../ecr/ecr.ts'
import type { Place } from '../place.ts'
import { invalid } from './checks.ts'

/** The fields that belong to a service revision. */
export const REVISION_FIELDS = [
  'taskDefinition',
  'capacityProviderStrategy',
  'launchType',
  'platformVersion',
  'loadBalancers',
  'serviceRegistries',
  'networkConfiguration',
  'serviceConnectConfiguration',
  'volumeConfigurations',
  'vpcLatticeConfigurations',
  'gatewayConnectors',
  'monitoring',
] as const

export type Revision = Pick<ServiceRevision, (typeof REVISION_FIELDS)[number]>

/** A request's members: those of the revision, and the rest. */
export function splitRequest<Input extends Revision>(input: Input): [Revision, Omit<Input, keyof Revision>] {
  const revision = given(Object.fromEntries(REVISION_FIELDS.map((name) => [name, input[name]])))
  return [revision, without<unknown>(given(input), REVISION_FIELDS) as Omit<Input, keyof Revision>]
}

const unlessEmpty = <Item>(items?: Item[]) => (items?.length ? items : undefined)

/** A revision as AWS stores it. `previous` is the one before, if the service has had one. */
export function stored(place: Place, revision: Revision, previous?: Revision): Revision {
  const vpc = revision.networkConfiguration?.awsvpcConfiguration
  return {
    ...revision,
    ...capacityOf(revision, previous),
    loadBalancers: shuffled(revision.loadBalancers) ?? [],
    serviceRegistries: revision.serviceRegistries ?? [],
    volumeConfigurations: unlessEmpty(revision.volumeConfigurations),
    vpcLatticeConfigurations: unlessEmpty(revision.vpcLatticeConfigurations),
    gatewayConnectors: unlessEmpty(revision.gatewayConnectors),
    networkConfiguration: vpc && {
      awsvpcConfiguration: {
        subnets: shuffled(vpc.subnets),
        securityGroups: shuffled(vpc.securityGroups) ?? [],
        assignPublicIp: vpc.assignPublicIp ?? 'DISABLED',
      },
    },
    serviceConnectConfiguration: storedConnect(place, revision.serviceConnectConfiguration),
  }
}

/** A service has a strategy or a launch type. One that gives up its strategy stays on the same sort of capacity. */
function capacityOf(revision: Revision, previous?: Revision): Revision {
  const onFargate = (each?: Revision) =>
    each?.capacityProviderStrategy?.[0]?.capacityProvider?.startsWith('FARGATE')
  const strategy = unlessEmpty(revision.capacityProviderStrategy)
  const launchType = strategy ? undefined : (revision.launchType ?? (onFargate(previous) ? 'FARGATE' : 'EC2'))
  const fargate = onFargate(revision) || launchType === 'FARGATE'
  return {
    launchType,
    capacityProviderStrategy: strategy?.map((each) => ({ weight: 0, base: 0, ...each })),
    platformVersion: fargate ? (revision.platformVersion ?? 'LATEST') : undefined,
  }
}

/** A namespace that was given by name reads back as an ARN. */
function storedConnect(place: Place, connect?: ServiceConnectConfiguration) {
  if (!connect?.enabled) return undefined
  let { namespace } = connect
  if (namespace && !namespace.startsWith('arn:')) {
    namespace = place.arn('servicediscovery', `namespace/ns-${digestOf(namespace).slice(-16)}`)
  }
  const services = connect.services?.map((each) => ({ discoveryName: each.portName, ...each }))
  return { ...connect, namespace, services }
}

/** Refuses a revision that does not suit its task definition. */
export function checkFit(revision: Revision, definition: TaskDefinition): void {
  if (definition.networkMode === 'awsvpc' && !revision.networkConfiguration) {
    invalid("Network Configuration must be provided when networkMode 'awsvpc' is specified.")
  }
  if (definition.networkMode !== 'awsvpc' && revision.networkConfiguration) {
    invalid('Network Configuration is not valid for the given networkMode of this task definition.')
  }
  for (const { containerName } of revision.loadBalancers ?? []) {
    if (!definition.containerDefinitions?.some(({ name }) => name === containerName)) {
      invalid(`The container ${containerName} does not exist in the task definition.`)
    }
  }
}
