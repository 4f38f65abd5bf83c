import type { Place } from '../place.ts'
import { Fault } from '../service.ts'
import type { Properties } from './template.ts'

/** Work that takes simulated time. It yields the milliseconds to sleep, and throws a `Fault` to fail. */
export type Work = Generator<number, void, void>

export interface Resource {
  logicalId: string
  type: string
  /** Set once creation has got that far. */
  physicalId?: string
  properties: Properties
  attributes: Properties
  metadata?: unknown
  needs: string[]
  deletionPolicy?: string
  updateReplacePolicy?: string
  status: string
  reason?: string
  updatedAt: Date
  /** How often it has failed on demand. */
  failures: { count: number }
}

export interface Job {
  place: Place
  resource: Resource
  tags: Record<string, string>
  /** A name as CloudFormation makes them up. */
  generatedName: string
  /** In an update, the properties that it had. */
  previous?: Properties
  rollingBack?: boolean
  /** Announces the physical id, which a create does long before it is complete. */
  identify(physicalId: string, attributes?: Properties): void
}

/** How one type of resource is made, changed and deleted. */
export interface Provider {
  /** Whether a change to this property needs a new resource. */
  replaces(property: string): 'Always' | 'Conditionally' | 'Never'
  create(job: Job): Work
  update?(job: Job): Work
  delete?(job: Job): Work
}

export const NESTED = 'AWS::CloudFormation::Stack'

export const replacedBy =
  (...properties: string[]): Provider['replaces'] =>
  (property) =>
    properties.includes(property) ? 'Always' : 'Never'

export function* until(every: number, done: () => boolean): Work {
  do yield every
  while (!done())
}

/** Another simulated service's operations, as the SDK types them but without the wait. */
export const call = <Client>(operations: object) =>
  operations as {
    [Name in keyof Client]: Client[Name] extends (
      input: infer Input,
      options: never,
      callback: (error: never, output?: infer Output) => void,
    ) => void
      ? (input: Input) => Output
      : never
  }

const NUMERIC = /(Count|Cpu|Memory|MemoryReservation|MemorySize|Percent|Port|Seconds|Timeout|TTL)$/
const BOOLEAN = /^(Enable|Enabled|Essential|IncludeBody|Rollback)$/

/** A parameter is always text, and CloudFormation converts it to what the property takes. */
export const typed = (properties: Properties): Properties =>
  JSON.parse(JSON.stringify(properties), (key, value) => {
    if (typeof value !== 'string') return value
    return NUMERIC.test(key) && /^\d+$/.test(value)
      ? Number(value)
      : BOOLEAN.test(key)
        ? value === 'true'
        : value
  })

const nameIn = ({ type, properties }: Resource) => properties[`${type.split('::')[2]}Name`] ?? properties.Name

/** Exists, and does nothing. */
export const inert: Provider = {
  replaces(property) {
    if (/(Name|Identifier|KeySchema)$/.test(property)) return 'Always'
    return /^(InstanceType|Engine|AvailabilityZone)$/.test(property) ? 'Conditionally' : 'Never'
  },
  *create({ resource, generatedName, identify }) {
    yield 1000
    identify(String(nameIn(resource) ?? generatedName))
    yield 4000
  },
  *update() {
    yield 3000
  },
  *delete() {
    yield 2000
  },
}

function* failOn(stage: string, { resource, previous }: Job): Work {
  const {
    On = ['Create', 'Update'],
    Times,
    Seconds = 5,
    Message,
  } = (stage === 'Rollback' && previous) || resource.properties
  yield Number(Seconds) * 1000
  if (![On].flat().includes(stage) || resource.failures.count >= Number(Times ?? Number.POSITIVE_INFINITY))
    return
  resource.failures.count++
  throw new Fault('GeneralServiceException', String(Message ?? `${stage} failed, as the template asked.`))
}

/** `Sandbox::Failure`: fails `On` Create, Update, Rollback or Delete, after `Seconds`, so many `Times`. */
export const failure: Provider = {
  replaces: () => 'Never',
  *create(job) {
    job.identify(job.generatedName)
    yield* failOn('Create', job)
  },
  update: (job) => failOn(job.rollingBack ? 'Rollback' : 'Update', job),
  delete: (job) => failOn('Delete', job),
}
