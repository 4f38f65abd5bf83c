import type {
  CreateServiceRequest,
  LoadBalancer,
  PlacementStrategy,
  Service,
  ServiceRevision,
  UpdateServiceRequest,
} from '@aws-sdk/client-ecs'
import { nameIn, primaryOf, tagsToMap } from '../ecs/read.ts'
import type { Change } from '../engine/decision.ts'
import { compareFields, digestOfField, type Fields, prefixed } from '../engine/declared.ts'
import { userTags } from '../engine/marks.ts'
import { isRecord } from '../engine/object.ts'
import { valueAt } from '../engine/validate.ts'
import { hash, same } from '../hash.ts'
import { OPAQUE, omitting, withoutEmpties } from './shape-fields.ts'
import { serviceShape, serviceShapeReadOnly } from './shapes.generated.ts'
import type { Spec } from './spec.ts'
import { declaredTags, inFixedOrder } from './task-definition.ts'

/** A service's fields, other than its name, its task definition and its tags. */
export type Settings = Omit<CreateServiceRequest, 'serviceName'>
export type Update = Omit<UpdateServiceRequest, 'service'>

/** The fields of a service revision, and what clears each. A change to one is a release. */
const CLEARED: Fields = {
  networkConfiguration: {},
  loadBalancers: [],
  serviceRegistries: [],
  serviceConnectConfiguration: { enabled: false },
  volumeConfigurations: [],
  vpcLatticeConfigurations: [],
  gatewayConnectors: [],
  capacityProviderStrategy: [],
  platformVersion: undefined,
  monitoring: { metricConfigurations: [] },
}
const CREATE_ONLY = ['launchType', 'schedulingStrategy', 'role'] as const
const NEVER_UPDATED = [...CREATE_ONLY, 'deploymentController']
const SETTABLE = Object.keys(serviceShape.shape).filter(
  (name) => !serviceShapeReadOnly.includes(name) && name !== 'tags',
)

/** By the end of a field's path. */
const DEFAULTS: [RegExp, unknown][] = [
  [/\.(length|weight|base|healthCheckGracePeriodSeconds|bakeTimeInMinutes)$/, 0],
  [/\.(enable|enabled|rollback|enableExecuteCommand|enableECSManagedTags)$/, false],
  [/\.resetOnHealthyTask$/, true],
  [/\.thresholdConfiguration\.type$/, 'BOUNDED_PERCENT'],
  [/\.thresholdConfiguration\.value$/, 50],
  [/\.strategy$/, 'ROLLING'],
  [/\.targetType$/, 'AWS_LAMBDA'],
  [/\.(stepPercent|canaryBakeTimeInMinutes)$/, 10],
  [/\.stepBakeTimeInMinutes$/, 6],
  [/\.canaryPercent$/, 5],
  [/\.assignPublicIp$/, 'DISABLED'],
  [/\.propagateTags$/, 'NONE'],
  [/\.platformVersion$/, 'LATEST'],
  [/\.schedulingStrategy$/, 'REPLICA'],
  [/\.deploymentController\.type$/, 'ECS'],
]

export function defaultOf(field: string, daemon: boolean): unknown {
  if (field.startsWith('tags.')) return undefined
  if (field.endsWith('.maximumPercent')) return daemon ? 100 : 200
  if (field.endsWith('.minimumHealthyPercent')) return daemon ? 0 : 100
  if (field.endsWith('.availabilityZoneRebalancing')) return daemon ? 'DISABLED' : 'ENABLED'
  return DEFAULTS.find(([pattern]) => pattern.test(field))?.[1]
}

/** ECS shows `memory` as `MEMORY`, and `host` as `instanceId`. */
const inOneSpelling = ({ type, field }: PlacementStrategy): PlacementStrategy => ({
  type,
  field: type === 'binpack' ? field?.toLowerCase() : field === 'host' ? 'instanceId' : field,
})

/** What the spec declares, with the circuit breaker on unless it says otherwise. */
export function wantedSettings(spec: Spec): Settings {
  const written = (spec.service ?? {}) as Fields
  // An empty list is a wish for none. Anything else that is empty is not set.
  const entries = SETTABLE.map((name) => [
    name,
    withoutEmpties(written[name]) ?? (Array.isArray(written[name]) ? [] : undefined),
  ])
  const settings: Settings = Object.fromEntries(entries.filter(([, value]) => value !== undefined))
  if (settings.schedulingStrategy === 'DAEMON') settings.desiredCount = undefined
  settings.placementStrategy &&= settings.placementStrategy.map(inOneSpelling)
  if (settings.launchType) settings.capacityProviderStrategy = []
  if (settings.serviceConnectConfiguration?.enabled === false)
    settings.serviceConnectConfiguration = { enabled: false }
  // ECS has no circuit breaker behind a Classic Load Balancer.
  if (settings.loadBalancers?.some((each) => !each.targetGroupArn)) return settings
  const deploymentCircuitBreaker = { enable: true, rollback: true }
  return {
    ...settings,
    deploymentConfiguration: { deploymentCircuitBreaker, ...settings.deploymentConfiguration },
  }
}

export const wantedTags = (spec: Spec): Record<string, string> => ({
  ...declaredTags(withoutEmpties(spec.service?.tags) as Service['tags']),
  ...spec.tags,
})

/** ECS shows some fields only on a deployment, and two only on the service revision. */
export function liveSettings(service: Service, revision?: ServiceRevision): Settings {
  const { serviceConnectConfiguration, volumeConfigurations, vpcLatticeConfigurations } =
    primaryOf(service) ?? {}
  const all: Fields = {
    ...service,
    ...{ serviceConnectConfiguration, volumeConfigurations, vpcLatticeConfigurations },
    gatewayConnectors: revision?.gatewayConnectors,
    monitoring: revision?.monitoring,
    placementStrategy: service.placementStrategy?.map(inOneSpelling),
    role: service.roleArn,
  }
  return withoutEmpties(Object.fromEntries(SETTABLE.map((name) => [name, all[name]]))) ?? {}
}

/** Whether a comparison needs the service revision, which costs a call. */
export const needsRevision = (wanted: Settings, declared: string[] = []): boolean =>
  Boolean(wanted.monitoring ?? wanted.gatewayConnectors) ||
  ['monitoring.metricConfigurations', 'gatewayConnectors'].some((list) =>
    declared.includes(digestOfField(`service.${list}.length`)),
  )

const IDENTIFIERS = [
  'targetGroupArn',
  'loadBalancerName',
  'registryArn',
  'capacityProvider',
  'portName',
  'name',
  'hookTargetArn',
  'expression',
  'port',
  'key',
]

/** Each single value by its path, so that whatever AWS fills in beside the declared ones is no difference. */
export function leavesOf(value: unknown, path = 'service'): Fields {
  if (isRecord(value) && !OPAQUE.some((name) => path.endsWith(`.${name}`)))
    return Object.assign(
      {},
      ...Object.entries(value).map(([name, item]) => leavesOf(item, `${path}.${name}`)),
    )
  if (!Array.isArray(value)) return value === undefined ? {} : { [path]: value }
  if (typeof value[0] === 'string') return { [path]: value.toSorted() }
  // Items with no identifier, such as placement strategies, keep their order, which has a meaning.
  const items = inFixedOrder(value as Fields[], (item) => IDENTIFIERS.map((name) => item[name]).find(Boolean))
  return Object.assign(
    { [`${path}.length`]: items.length },
    ...items.map((item, index) => leavesOf(item, `${path}.${index}`)),
  )
}

export interface Difference {
  /** What only a new deployment can change. */
  release: Change[]
  /** What changes in place. */
  settings: Change[]
  tags: Change[]
}

/** Blue and green take turns, so it makes no difference which target group is named first. */
function withPairInOrder(balancer: LoadBalancer): LoadBalancer {
  const { targetGroupArn, advancedConfiguration: advanced } = balancer
  if (!advanced?.alternateTargetGroupArn) return balancer
  const [first, second] = [targetGroupArn, advanced.alternateTargetGroupArn].sort()
  return {
    ...balancer,
    targetGroupArn: first,
    advancedConfiguration: { ...advanced, alternateTargetGroupArn: second },
  }
}

const fieldOf = ({ field }: Change) => field.split('.')[1] as string
const comparable = (settings: Settings, tags: Record<string, string>) => ({
  ...leavesOf(
    omitting({ ...settings, loadBalancers: settings.loadBalancers?.map(withPairInOrder) }, NEVER_UPDATED),
  ),
  ...prefixed('tags', tags),
})

/** For the mark. A count is left out: once it is no longer declared, it belongs to whoever scales it. */
export const declaredBy = (spec: Spec, wanted: Settings): string[] =>
  Object.keys(comparable(omitting(wanted, ['desiredCount']), wantedTags(spec)))
    .map(digestOfField)
    .sort()

const NAMESPACE = 'service.serviceConnectConfiguration.namespace'

/** ECS turns a Service Connect namespace's name into an ARN, so only this digest can tell that it changed. */
export const namespaceOf = ({ serviceConnectConfiguration: connect }: Settings): string | undefined =>
  connect?.namespace && hash(connect.namespace, 8)

export function compareSettings(
  spec: Spec,
  wanted: Settings,
  { service, live }: { service: Service; live: Settings },
  known: {
    declared: string[]
    /** The running deployment came from our own update, so what it still shows of removed fields are defaults. */
    answered: boolean
    /** The `namespaceOf` the settings that were last served. */
    namespace?: string
  },
): Difference {
  const daemon = service.schedulingStrategy === 'DAEMON'
  const ours = comparable(daemon ? omitting(wanted, ['desiredCount']) : wanted, wantedTags(spec))
  const theirs = comparable(live, userTags(tagsToMap(service.tags)))
  const byName =
    !String(ours[NAMESPACE] ?? 'arn:').startsWith('arn:') && String(theirs[NAMESPACE]).startsWith('arn:')
  const renamed = known.namespace !== undefined && known.namespace !== namespaceOf(wanted)
  if (byName && (known.answered || !renamed)) theirs[NAMESPACE] = ours[NAMESPACE]

  const leaves = compareFields(ours, theirs, known, (field) => defaultOf(field, daemon)).changes
  const tags = leaves.filter(({ field }) => field.startsWith('tags.'))
  const strategy = wanted.deploymentConfiguration?.strategy ?? live.deploymentConfiguration?.strategy
  const fields = leaves
    .filter((change) => !tags.includes(change))
    .filter(
      (change) =>
        change.field in ours ||
        !(isInert(change.field, live) || (known.answered && fieldOf(change) in CLEARED)),
    )
    .filter(({ field }) => !belongsToOtherStrategy(field, strategy))
    .map((change) => asWholeList(change, wanted, live))
  const distinct = [...new Map(fields.map((change) => [change.field, change])).values()]
  return {
    release: distinct.filter((change) => fieldOf(change) in CLEARED),
    settings: distinct.filter((change) => !(fieldOf(change) in CLEARED)),
    tags,
  }
}

/** Leftovers of a feature that is switched off, which ECS may go on showing. */
function isInert(field: string, { deploymentConfiguration: live }: Settings): boolean {
  if (field.includes('.earlySuccessCriteria.')) return !live?.earlySuccessCriteria?.enable
  return field.includes('.alarms.') && !live?.alarms?.enable
}

const belongsToOtherStrategy = (field: string, strategy?: string) =>
  (field.includes('.linearConfiguration.') && strategy !== 'LINEAR') ||
  (field.includes('.canaryConfiguration.') && strategy !== 'CANARY')

/** A list is declared, shown and replaced as a whole. */
function asWholeList(change: Change, wanted: Settings, live: Settings): Change {
  const [field] = /^.*?(?=\.(\d+|length)(\.|$))/.exec(change.field) ?? []
  const path = field?.split('.').slice(1) ?? []
  return field ? { field, from: valueAt(live, path), to: valueAt(wanted, path) ?? [] } : change
}

/** UpdateService's input for these changes. A group is sent whole, with other people's members as they are. */
export function updateFor(changes: Change[], live: Settings): Update {
  const update: Fields = {}
  for (const change of changes) {
    const path = change.field.split('.').slice(1)
    if (!(fieldOf(change) in update))
      update[fieldOf(change)] = structuredClone((live as Fields)[fieldOf(change)])
    const last = path.pop() as string
    const holder = path.reduce(
      (group, name) => Object.assign(group, { [name]: group[name] ?? {} })[name] as Fields,
      update,
    )
    holder[last] = change.to
  }
  return wellFormed(update)
}

/** Puts back the required members that were dropped as empty, and clears a group that has lost its point. */
function wellFormed(update: Update): Update {
  const {
    networkConfiguration: network,
    serviceConnectConfiguration: connect,
    deploymentConfiguration: deploying,
  } = update
  if (network && !network.awsvpcConfiguration?.subnets) update.networkConfiguration = {}
  if (connect && !connect.enabled) update.serviceConnectConfiguration = { enabled: false }
  if (deploying?.alarms) deploying.alarms.alarmNames ??= []
  if (deploying?.strategy !== 'LINEAR') delete deploying?.linearConfiguration
  if (deploying?.strategy !== 'CANARY') delete deploying?.canaryConfiguration
  // ECS refuses a new capacity provider strategy without it.
  return update.capacityProviderStrategy ? { ...update, forceNewDeployment: true } : update
}

export const creationOf = (wanted: Settings): Settings =>
  omitting(wellFormed(structuredClone(wanted)), [
    'forceNewDeployment',
    ...Object.keys(wanted).filter((name) => same((wanted as Fields)[name], [])),
  ])

/** UpdateService's input to go back from one service revision's fields to another's. */
export function updateBackTo(good: ServiceRevision, current: ServiceRevision | Settings): Update {
  const value = (revision: object, name: string) => withoutEmpties((revision as Fields)[name])
  const differing = Object.keys(CLEARED).filter(
    (name) => !same(leavesOf(value(good, name)), leavesOf(value(current, name))),
  )
  const entries = differing.map((name) => [name, value(good, name) ?? structuredClone(CLEARED[name])])
  return wellFormed(Object.fromEntries(entries.filter(([, each]) => each !== undefined)))
}

/** The create-only fields that differ. */
export function createOnlyChanges(wanted: Settings, live: Settings): Change[] {
  // A service on a capacity provider shows no launch type, and may return to the one it had.
  return CREATE_ONLY.filter(
    (name) => wanted[name] && live[name] && nameIn(wanted[name]) !== nameIn(live[name]),
  ).map((name) => ({
    field: `service.${name}`,
    from: live[name],
    to: wanted[name],
  }))
}
