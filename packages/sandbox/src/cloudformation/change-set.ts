import type {
  Capability,
  ChangeSetStatus,
  ExecutionStatus,
  PolicyAction,
  ResourceChange,
} from '@aws-sdk/client-cloudformation'
import { Fault } from '../service.ts'
import {
  changedProperties,
  type Definition,
  define,
  interpret,
  parametersIn,
  type Wanted,
} from './definition.ts'
import { NESTED, type Resource } from './provider.ts'
import { providerOf } from './providers.ts'
import { type Registry, type Stack, uuid } from './stack.ts'
import { invalid, UNKNOWN } from './template.ts'

export const NO_UPDATES = 'No updates are to be performed.'
const NO_CHANGES =
  "The submitted information didn't contain changes. Submit different information to create a change set."

export interface Request {
  name: string
  nested: boolean
  /** Absent for a nested stack that is being removed. */
  definition?: Definition
  clientToken?: string
  roleArn?: string
  capabilities?: Capability[]
}

const policyOf = (policy = 'Delete') => (policy.startsWith('Retain') ? 'Retain' : policy) as PolicyAction

/** What an update would do to one stack. */
export class ChangeSet {
  readonly id: string
  readonly createdAt: Date
  readonly children: ChangeSet[] = []
  status: ChangeSetStatus = 'CREATE_PENDING'
  execution: ExecutionStatus = 'UNAVAILABLE'
  reason?: string
  changes: ResourceChange[] = []
  /** It holds no change, as against having failed. */
  empty = false

  constructor(
    private readonly registry: Registry,
    readonly stack: Stack,
    readonly request: Request,
  ) {
    const { place } = registry
    this.id = `arn:aws:cloudformation:${place.region}:${place.account}:changeSet/${request.name}/${uuid(place)}`
    this.createdAt = new Date(place.now())
  }

  family(): ChangeSet[] {
    return [this, ...this.children.flatMap((child) => child.family())]
  }

  compute(): void {
    const { place } = this.registry
    const { definition } = this.request
    const live = this.stack.definition
    try {
      this.changes = this.compare()
      const parts = (each?: Definition) =>
        JSON.stringify([each?.template.Outputs, each?.template.Resources, each?.parameters])
      const restless = definition?.template.Transform && place.is('transformsAlwaysChange')
      this.empty = this.changes.length === 0 && parts(definition) === parts(live) && !restless
      if (this.empty) invalid(place.is('emptyChangeSetSaysNoUpdates') ? NO_UPDATES : NO_CHANGES)
      this.status = 'CREATE_COMPLETE'
      if (!this.stack.parent) this.execution = 'AVAILABLE'
    } catch (error) {
      if (!(error instanceof Fault)) throw error
      this.status = 'FAILED'
      this.reason = error.message
    }
  }

  private compare(): ResourceChange[] {
    const { stack } = this
    const { definition } = this.request
    const uncertain = new Set<string>()
    const wanted =
      definition &&
      interpret(definition, stack, (name, attribute) =>
        uncertain.has(name) ? UNKNOWN : stack.lookUp(name, attribute),
      )
    const changes: ResourceChange[] = []
    for (const name of wanted?.needs.keys() ?? []) {
      const change = this.changeTo(wanted?.resource(name) as Wanted)
      if (change) changes.push(change)
      if (change && change.Replacement !== 'False') uncertain.add(name)
    }
    const removed = [...stack.resources.values()].filter((each) => !wanted?.needs.has(each.logicalId))
    return [...changes, ...removed.map((each) => this.removalOf(each))]
  }

  private removalOf(resource: Resource): ResourceChange {
    const child = this.stack.child(resource)
    const listed = child && this.registry.place.is('removedNestedStackHasChangeSet')
    return {
      ...about(resource),
      Action: 'Remove',
      PolicyAction: policyOf(resource.deletionPolicy),
      ChangeSetId: listed ? this.descend(child) : undefined,
    }
  }

  private changeTo(wanted: Wanted): ResourceChange | undefined {
    const { stack } = this
    const old = stack.resources.get(wanted.logicalId)
    if (!old || old.status === 'CREATE_FAILED') return { ...about(wanted), Action: 'Add' }
    if (old.type !== wanted.type)
      invalid(
        `Update of resource type is not permitted. The new template modifies resource type of the following resources: [${old.logicalId}]`,
      )
    const { tags = {} } = this.request.definition ?? {}
    const retagged = changedProperties(stack.definition?.tags ?? {}, tags).length > 0
    const child = stack.child(old)
    const Details = changedProperties(old.properties, wanted.properties).map((Name) => ({
      Target: {
        Attribute: 'Properties' as const,
        Name,
        RequiresRecreation: child ? ('Never' as const) : providerOf(old.type).replaces(Name),
      },
      Evaluation: JSON.stringify(wanted.properties[Name] ?? '').includes(UNKNOWN)
        ? ('Dynamic' as const)
        : ('Static' as const),
    }))
    if (Details.length === 0 && !retagged && old.type !== NESTED && old.status !== 'UPDATE_FAILED')
      return undefined

    const risky = Details.filter(({ Target }) => Target.RequiresRecreation !== 'Never')
    const certain = risky.some(
      (each) => each.Target.RequiresRecreation === 'Always' && each.Evaluation === 'Static',
    )
    const text = child && this.request.nested && this.registry.fetch(String(wanted.properties.TemplateURL))
    return {
      ...about(old),
      Action: 'Modify',
      Replacement: certain ? 'True' : risky.length > 0 ? 'Conditional' : 'False',
      PolicyAction: certain
        ? (`ReplaceAnd${policyOf(wanted.updateReplacePolicy)}` as PolicyAction)
        : undefined,
      Scope: retagged && Details.length === 0 ? ['Tags'] : ['Properties'],
      Details,
      ChangeSetId: text
        ? this.descend(child, define(text, parametersIn(wanted.properties), tags))
        : undefined,
    }
  }

  private descend(child: Stack, definition?: Definition): string | undefined {
    if (!this.request.nested) return undefined
    const set = new ChangeSet(this.registry, child, { name: this.request.name, nested: true, definition })
    this.children.push(set)
    set.compute()
    if (set.status === 'FAILED' && !set.empty)
      invalid(`Nested change set ${set.id} was not successfully created: Currently in FAILED.`)
    return set.id
  }
}

const about = ({ logicalId, type, physicalId }: Wanted & { physicalId?: string }) => ({
  LogicalResourceId: logicalId,
  PhysicalResourceId: physicalId,
  ResourceType: type,
})
