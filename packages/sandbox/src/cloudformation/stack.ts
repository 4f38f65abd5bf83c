import type { Capability, ResourceStatus, StackEvent, StackStatus } from '@aws-sdk/client-cloudformation'
import type { Place } from '../place.ts'
import { Fault } from '../service.ts'
import {
  changedProperties,
  type Definition,
  define,
  interpret,
  parametersIn,
  type Wanted,
} from './definition.ts'
import { type Job, NESTED, type Resource, type Work } from './provider.ts'
import { providerOf } from './providers.ts'
import type { Properties } from './template.ts'
import { run, walk } from './walk.ts'

/** The region's stacks, and the templates that it can fetch. */
export interface Registry {
  place: Place
  stacks: Map<string, Stack>
  fetch(url: string): string
}

type Attempt = Generator<number, boolean, void>

const CLEANUP_TRIES = 3
const CLEANUP_PAUSE = 3 * 60_000

export const uuid = (place: Place): string =>
  [8, 4, 4, 4, 12].map((n) => place.id(n, '0123456789abcdef')).join('-')

const isGone = ({ status }: Resource) => status === 'DELETE_COMPLETE' || status === 'DELETE_SKIPPED'

const wrapped = (fault: Fault, token: string) =>
  fault.code === 'Embedded'
    ? fault.message
    : `Resource handler returned message: "${fault.message}" (RequestToken: ${token}, HandlerErrorCode: ${fault.code})`

/** One stack, and what it goes through. A nested one is driven by its parent. */
export class Stack {
  readonly id: string
  readonly place: Place
  readonly createdAt: Date
  readonly resources = new Map<string, Resource>()
  /** The oldest first. */
  readonly events: StackEvent[] = []
  status: StackStatus = 'REVIEW_IN_PROGRESS'
  reason?: string
  definition?: Definition
  outputs: Record<string, string> = {}
  updatedAt?: Date
  token?: string
  changeSetId?: string
  roleArn?: string
  capabilities?: Capability[]
  protected = false
  disableRollback = false
  retainExceptOnCreate = false
  cancelled = false

  /** What an update found, for rolling back: a resource that it added has no earlier self. */
  private before?: { definition?: Definition; resources: Map<string, Resource | undefined> }
  /** Replaced or removed, and deleted once the operation has ended. */
  private garbage: { resource: Resource; retain: boolean }[] = []
  private stop?: () => void

  constructor(
    private readonly registry: Registry,
    readonly name: string,
    readonly parent?: Stack,
  ) {
    const { place } = registry
    this.place = place
    this.id = `arn:aws:cloudformation:${place.region}:${place.account}:stack/${name}/${uuid(place)}`
    this.createdAt = new Date(place.now())
    registry.stacks.set(this.id, this)
  }

  get root(): Stack {
    return this.parent?.root ?? this
  }

  get wasEverStable(): boolean {
    return this.events.some(
      (each) => each.PhysicalResourceId === this.id && each.ResourceStatus?.endsWith('_COMPLETE'),
    )
  }

  child(resource: Resource | undefined): Stack | undefined {
    return resource?.type === NESTED ? this.registry.stacks.get(resource.physicalId ?? '') : undefined
  }

  lookUp(name: string, attribute?: string): unknown {
    const resource = this.resources.get(name)
    if (!attribute) return resource?.physicalId ?? name
    const output = this.child(resource)?.outputs[attribute.replace('Outputs.', '')]
    const { account, region } = this.place
    const service = resource?.type.split('::')[1]?.toLowerCase()
    const made = attribute === 'Arn' ? `arn:aws:${service}:${region}:${account}:` : `${attribute}-of-`
    return output ?? resource?.attributes[attribute] ?? `${made}${resource?.physicalId ?? name}`
  }

  /** Starts an operation, in place of any that is running. */
  begin(token: string | undefined, work: Work): void {
    this.stop?.()
    this.token = token
    this.cancelled = false
    this.stop = run(this.place, work)
  }

  enter(status: StackStatus, reason?: string): void {
    this.status = status
    this.reason = reason
    this.log({ logicalId: this.name, physicalId: this.id, type: NESTED, status, reason })
  }

  *create(definition: Definition): Work {
    if (yield* this.build(definition)) return
    if (this.disableRollback) return this.enter('CREATE_FAILED', this.reason)
    yield* this.undoCreate(`${this.reason}Rollback requested by user.`)
  }

  *undoCreate(reason: string): Work {
    this.enter('ROLLBACK_IN_PROGRESS', reason)
    const failed = yield* this.removeAll([], true)
    this.enter(failed ? 'ROLLBACK_FAILED' : 'ROLLBACK_COMPLETE', failed)
  }

  *update(definition: Definition): Work {
    if (yield* this.change(definition)) return yield* this.cleanUp('UPDATE_COMPLETE')
    if (this.disableRollback && !this.cancelled) return this.enter('UPDATE_FAILED', this.reason)
    yield* this.rollBack(this.cancelled ? undefined : this.reason)
  }

  /** `skip` holds logical ids, and `NestedStackName.LogicalId`. */
  *rollBack(reason?: string, skip: string[] = []): Work {
    if (yield* this.restore(reason, skip)) yield* this.cleanUp('UPDATE_ROLLBACK_COMPLETE')
  }

  *delete(retain: string[] = [], undoing = false): Work {
    this.enter('DELETE_IN_PROGRESS', 'User Initiated')
    yield 2000
    const failed = yield* this.removeAll(retain, undoing)
    this.enter(failed ? 'DELETE_FAILED' : 'DELETE_COMPLETE', failed)
  }

  /** What `ResourcesToSkip` may name. */
  skippable(): string[] {
    return [...this.resources.values()].flatMap((each) => {
      if (each.status !== 'UPDATE_FAILED' || each.reason?.endsWith('cancelled')) return []
      return this.child(each)?.skippable() ?? [this.skipName(each.logicalId)]
    })
  }

  private skipName(logicalId: string): string {
    return this.parent ? `${this.name}.${logicalId}` : logicalId
  }

  private *build(definition: Definition): Attempt {
    this.enter('CREATE_IN_PROGRESS', 'User Initiated')
    if (!(yield* this.converge(definition, 'create'))) return false
    this.enter('CREATE_COMPLETE')
    return true
  }

  private *change(definition: Definition): Attempt {
    this.updatedAt = new Date(this.place.now())
    this.before ??= { definition: this.definition, resources: new Map() }
    this.enter('UPDATE_IN_PROGRESS', 'User Initiated')
    if (!(yield* this.converge(definition, 'update'))) return false
    this.enter('UPDATE_COMPLETE_CLEANUP_IN_PROGRESS')
    return true
  }

  private *converge(definition: Definition, verb: string): Attempt {
    const retagged = changedProperties(this.definition?.tags ?? {}, definition.tags).length > 0
    this.definition = definition
    const wanted = interpret(definition, this, (name, attribute) => this.lookUp(name, attribute))
    yield 3000
    const failed = yield* walk(this.place, {
      after: wanted.needs,
      start: (name) => this.provide(wanted.resource(name), retagged),
      abandon: (failures) => failures.length > 0 || this.root.cancelled,
      onAbandoned: (name) => this.abandon(name),
    })
    this.reason = `The following resource(s) failed to ${verb}: [${failed.join(', ')}]. `
    if (failed.length > 0 || this.root.cancelled) return false
    try {
      this.outputs = wanted.outputs()
    } catch (error) {
      this.reason = `${(error as Error).message.replace('Resources', 'Outputs')}. `
      return false
    }
    for (const [name, resource] of this.resources) {
      if (wanted.needs.has(name)) continue
      this.touch(name)
      this.resources.delete(name)
      this.garbage.push({ resource, retain: resource.deletionPolicy?.startsWith('Retain') === true })
    }
    return true
  }

  private touch(name: string): void {
    if (!this.before?.resources.has(name)) this.before?.resources.set(name, this.resources.get(name))
  }

  private abandon(name: string): void {
    const resource = this.resources.get(name)
    if (!resource?.status.endsWith('IN_PROGRESS')) return
    const child = this.child(resource)
    for (const each of child?.resources.keys() ?? []) child?.abandon(each)
    const creating = resource.status === 'CREATE_IN_PROGRESS'
    this.mark(
      resource,
      creating ? 'CREATE_FAILED' : 'UPDATE_FAILED',
      `Resource ${creating ? 'creation' : 'update'} cancelled`,
    )
  }

  private *provide(wanted: Wanted, retagged: boolean): Work {
    const { logicalId, type, properties } = wanted
    const found = this.resources.get(logicalId)
    const old = found?.status === 'CREATE_FAILED' ? undefined : found
    const changed = changedProperties(old?.properties ?? {}, properties)
    const replacing = type !== NESTED && changed.some((each) => providerOf(type).replaces(each) === 'Always')
    this.touch(logicalId)
    if (old && !replacing) {
      const resource = { ...old, ...wanted }
      this.resources.set(logicalId, resource)
      const due = changed.length > 0 || retagged || type === NESTED || old.status === 'UPDATE_FAILED'
      if (due) yield* this.attempt(resource, 'UPDATE', this.modify(resource, old.properties))
      return
    }
    const resource = {
      ...wanted,
      attributes: {},
      status: '',
      updatedAt: this.createdAt,
      failures: { count: 0 },
    }
    this.resources.set(logicalId, resource)
    if (found)
      this.garbage.push({ resource: found, retain: !!old && wanted.updateReplacePolicy === 'Retain' })
    const why =
      old && 'Requested update requires the creation of a new physical resource; hence creating one.'
    yield* this.attempt(resource, old ? 'UPDATE' : 'CREATE', this.make(resource), why)
  }

  private *attempt(resource: Resource, verb: string, work: Work, reason?: string): Work {
    this.mark(resource, `${verb}_IN_PROGRESS`, reason)
    try {
      yield* work
    } catch (error) {
      if (error instanceof Fault) this.mark(resource, `${verb}_FAILED`, wrapped(error, uuid(this.place)))
      throw error
    }
    this.mark(resource, `${verb}_COMPLETE`)
  }

  private job(resource: Resource, more?: Partial<Job>): Job {
    return {
      place: this.place,
      resource,
      tags: this.definition?.tags ?? {},
      generatedName: `${this.name.slice(0, 25)}-${resource.logicalId.slice(0, 25)}-${this.place.id(12).toUpperCase()}`,
      identify: (physicalId, attributes = {}) => {
        Object.assign(resource, { physicalId, attributes })
        this.mark(resource, resource.status, 'Resource creation Initiated')
      },
      ...more,
    }
  }

  private nested(properties: Properties, previous?: Definition): Definition {
    const text = this.registry.fetch(String(properties.TemplateURL))
    return define(text, parametersIn(properties), this.definition?.tags ?? {}, previous)
  }

  private *make(resource: Resource): Work {
    const job = this.job(resource)
    if (resource.type !== NESTED) return yield* providerOf(resource.type).create(job)
    const definition = this.nested(resource.properties)
    const child = new Stack(this.registry, job.generatedName, this)
    job.identify(child.id)
    if (yield* child.build(definition)) return
    child.enter('CREATE_FAILED', child.reason)
    throw new Fault('Embedded', `Embedded stack ${child.id} was not successfully created: ${child.reason}`)
  }

  private *modify(resource: Resource, previous: Properties): Work {
    const child = this.child(resource)
    if (!child) return yield* providerOf(resource.type).update?.(this.job(resource, { previous })) ?? []
    if (yield* child.change(this.nested(resource.properties, child.definition))) return
    throw new Fault(
      'Embedded',
      `Embedded stack ${child.id} was not successfully updated. Currently in UPDATE_ROLLBACK_IN_PROGRESS with reason: ${child.reason}`,
    )
  }

  private *restore(reason: string | undefined, skip: string[]): Attempt {
    const { before } = this
    if (!before) return true
    if (this.status !== 'UPDATE_ROLLBACK_IN_PROGRESS') this.enter('UPDATE_ROLLBACK_IN_PROGRESS', reason)
    const tried = this.definition
    this.definition = before.definition
    const kept = new Set([...before.resources.values()])
    this.garbage = this.garbage.filter(({ resource }) => !kept.has(resource))
    yield 3000
    const failed = yield* walk(this.place, {
      after: new Map([...before.resources].map(([name, old]) => [name, old?.needs ?? []])),
      start: (name) => this.revert(name, before.resources, skip),
    })
    if (failed.length > 0) {
      this.enter(
        'UPDATE_ROLLBACK_FAILED',
        `The following resource(s) failed to update: [${failed.join(', ')}]. `,
      )
      return false
    }
    this.outputs = interpret((this.definition ?? tried) as Definition, this, (...at) =>
      this.lookUp(...at),
    ).outputs()
    this.enter('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS')
    return true
  }

  private *revert(name: string, journal: Map<string, Resource | undefined>, skip: string[]): Work {
    const old = journal.get(name)
    const now = this.resources.get(name)
    if (now && (!old || now.physicalId !== old.physicalId)) {
      this.garbage.push({ resource: now, retain: this.keepsNew(now) })
      this.resources.delete(name)
    } else if (old && now && (now.updatedAt !== old.updatedAt || now.status !== old.status)) {
      if (skip.includes(this.skipName(name)))
        this.mark(now, 'UPDATE_COMPLETE', 'Resource skipped during UpdateRollback')
      else yield* this.attempt(now, 'UPDATE', this.undo(old, now, skip))
    }
    if (old) this.resources.set(name, old)
    journal.delete(name)
  }

  private *undo(old: Resource, now: Resource, skip: string[]): Work {
    const child = this.child(now)
    const job = this.job(old, { previous: now.properties, rollingBack: true })
    if (!child) return yield* providerOf(old.type).update?.(job) ?? []
    if (yield* child.restore(child.reason, skip)) return
    throw new Fault(
      'Embedded',
      `Embedded stack ${child.id} was not successfully updated. Currently in UPDATE_ROLLBACK_FAILED with reason: ${child.reason}`,
    )
  }

  private keepsNew({ deletionPolicy }: Resource): boolean {
    return deletionPolicy === 'Retain' && !this.root.retainExceptOnCreate
  }

  /** What will not delete is left behind, and the stack is complete all the same. */
  private *cleanUp(status: StackStatus): Work {
    this.before = undefined
    yield 2000
    for (const resource of this.resources.values()) {
      const child = this.child(resource)
      if (child?.status.endsWith('CLEANUP_IN_PROGRESS')) yield* child.cleanUp(status)
    }
    let left = this.garbage.splice(0)
    for (let tries = 0; tries < CLEANUP_TRIES && left.length > 0; tries++) {
      if (tries > 0) yield CLEANUP_PAUSE
      yield* this.remove(left)
      left = left.filter(({ resource }) => !isGone(resource))
    }
    this.enter(
      status,
      left.length > 0 ? 'Update successful. One or more resources could not be deleted.' : undefined,
    )
  }

  /** Returns the reason if something is left. */
  private *removeAll(retain: string[], undoing: boolean): Generator<number, string | undefined, void> {
    const forgets = this.place.is('stackDeletionForgetsRetained')
    const doomed = [...this.resources.values()]
      .filter((each) => (forgets ? each.status !== 'DELETE_COMPLETE' : !isGone(each)))
      .map((resource) => ({
        resource,
        retain:
          retain.includes(resource.logicalId) ||
          (undoing ? this.keepsNew(resource) : resource.deletionPolicy?.startsWith('Retain') === true),
      }))
    const failed = yield* this.remove(doomed, undoing)
    return failed.length > 0
      ? `The following resource(s) failed to delete: [${failed.join(', ')}]. `
      : undefined
  }

  private *remove(doomed: Stack['garbage'], undoing = false): Generator<number, string[], void> {
    const byName = new Map(doomed.map((each) => [each.resource.logicalId, each]))
    const after = new Map([...byName.keys()].map((name) => [name, [] as string[]]))
    for (const { resource } of doomed)
      for (const name of resource.needs) after.get(name)?.push(resource.logicalId)
    return yield* walk(this.place, {
      after,
      start: (name) => this.removeOne(byName.get(name) as Stack['garbage'][number], undoing),
    })
  }

  private *removeOne({ resource, retain }: Stack['garbage'][number], undoing: boolean): Work {
    if (retain) this.mark(resource, 'DELETE_SKIPPED')
    else yield* this.attempt(resource, 'DELETE', this.destroy(resource, undoing))
  }

  private *destroy(resource: Resource, undoing: boolean): Work {
    const child = this.child(resource)
    if (!resource.physicalId || child?.status === 'DELETE_COMPLETE') return
    if (!child) return yield* providerOf(resource.type).delete?.(this.job(resource)) ?? []
    yield* child.delete([], undoing)
    if (child.reason)
      throw new Fault('Embedded', `Embedded stack ${child.id} was not successfully deleted: ${child.reason}`)
  }

  private mark(resource: Resource, status: string, reason?: string): void {
    this.log(Object.assign(resource, { status, reason, updatedAt: new Date(this.place.now()) }))
  }

  private log(about: Pick<Resource, 'logicalId' | 'physicalId' | 'type' | 'status' | 'reason'>): void {
    this.events.push({
      StackId: this.id,
      StackName: this.name,
      EventId: uuid(this.place),
      LogicalResourceId: about.logicalId,
      PhysicalResourceId: about.physicalId ?? '',
      ResourceType: about.type,
      ResourceStatus: about.status as ResourceStatus,
      ResourceStatusReason: about.reason,
      Timestamp: new Date(this.place.now()),
      ClientRequestToken: this.token,
    })
  }
}
