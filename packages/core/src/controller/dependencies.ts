import { MINUTE } from '../clock.ts'
import { type Hold, wait } from '../model/decision.ts'
import { firstFew } from '../model/format.ts'
import { Halt } from '../model/halt.ts'
import { ownerOf } from '../model/marks.ts'
import type { Mode } from '../model/mode.ts'
import type { Neighbour } from '../model/neighbours.ts'
import { keyOf, type ObjectRef } from '../model/object.ts'
import type { Dependency } from '../release/gates/gate.ts'
import type { Host } from './host.ts'
import type { Managed } from './managed.ts'
import type { Surroundings } from './spec/resolve.ts'
import type { Target } from './status/memory.ts'
import { reportOf } from './status/status.ts'
import { dependenciesOf, isOpenTo } from './store/relations.ts'
import type { Store } from './store/store.ts'

const label = (ref: ObjectRef, reader: ObjectRef) =>
  ref.namespace === reader.namespace ? `${ref.kind}/${ref.name}` : keyOf(ref)

export function refuseCycle(object: Managed, store: Store): void {
  const cycle = store.cycleThrough(object)
  if (!cycle) return
  const names = cycle.map((each) =>
    isOpenTo(each, object.namespace) ? label(each, object) : 'another object',
  )
  const message = `These objects wait for one another: ${names.join(' -> ')}. Remove one of the references.`
  throw Halt.stall('DependencyCycle', message)
}

function stateOf(object: Managed | undefined): Dependency['state'] {
  const state = object && !object.deleting ? (reportOf(object)?.state ?? 'Reconciling') : 'Deleted'
  return state === 'Deleted' ? 'Missing' : state
}

/** Taken before any variable is read, so that a value is never older than the state that let it through. */
export function standingOfDependencies(object: Managed, { store, host }: Surroundings): Dependency[] {
  const named = dependenciesOf(object).map((ref) => {
    const found = store.seenFrom(object.namespace, ref)
    const unseen = found || ref.namespace === object.namespace ? undefined : whyUnseen(ref, object, host)
    return { name: label(ref, object), state: stateOf(found), unseen }
  })
  const read = store
    .leadersOf(object)
    .map((each) => ({ name: label(each, object), state: stateOf(each), implicit: true }))
  return [...named, ...read]
}

/** It is told from the reference alone, so that a refusal shows nothing of another namespace. */
function whyUnseen(ref: ObjectRef, { namespace }: Managed, host: Host): string {
  if (host.watches?.(ref.namespace) === false) return 'is in a namespace that this operator does not watch'
  const absent = host.localFiles ? 'is not among the objects given' : 'does not exist'
  return `${absent}, or does not list ${namespace} in its allowDependantsFrom`
}

/** What becomes of a wait for something that the spec names, such as a ConfigMap or another object's output. */
export function awaitInput(hold: Hold, dependencies: Dependency[], mode: Mode): Hold {
  if (hold.type !== 'wait' || hold.noDeadline) return hold
  // While a dependency is at work, it may yet make the input. Otherwise only a person can.
  const atWork =
    mode.unreadyDependency !== 'stall' && dependencies.some(({ state }) => state === 'Reconciling')
  if (atWork) return { ...hold, noDeadline: true }
  return mode.continuous ? hold : { type: 'stall', reason: hold.reason, message: hold.message }
}

/** Dependencies are deleted last. In a cycle nobody could go first, so nobody waits. */
export function awaitDependants(object: Managed, store: Store, mode: Mode): void {
  const dependants = store.dependantsOf(object)
  if (dependants.length === 0 || store.cycleThrough(object)) return
  const strangers = dependants.some(({ namespace }) => namespace !== object.namespace)
  const advice = strangers
    ? ' To stop waiting for another namespace, take it out of allowDependantsFrom.'
    : ''
  const message = `Still needed by ${firstFew(dependants.map((each) => label(each, object)))}. It is deleted once they are gone or no longer name it.${advice}`
  const leaving = mode.continuous && dependants.every((each) => each.deleting)
  throw new Halt(wait('WaitingForDependants', message, MINUTE, { noDeadline: leaving }))
}

/** The objects of the same kind that may share one of these names, and are or may turn out to be in this account and region. */
export function neighboursOf(
  object: Managed,
  here: Target,
  names: string[],
  { store, installation }: Surroundings,
): Neighbour[] {
  return store.peersSharing(object, names).flatMap((peer) => {
    const { namespace, spec, status, deleting } = peer
    const { account, region, fields } = status?.memory?.target ?? { ...here, fields: spec }
    if (account !== here.account || region !== here.region) return []
    const owner = ownerOf(installation, peer)
    const state = reportOf(peer)?.state
    const { outputs, history } = status ?? {}
    return { owner, namespace, spec, identity: fields, state, outputs, history, deleting }
  })
}
