import { MINUTE } from '../clock.ts'
import { type Catalog, dependenciesOf } from './catalog.ts'
import { Halt } from './halt.ts'
import { keyOf, type Managed, type ObjectRef } from './object.ts'
import { reportOf } from './status.ts'
import { firstFew } from './words.ts'

const label = ({ kind, name }: ObjectRef) => `${kind}/${name}`

/** The loop wakes a waiting object when its dependency changes, so this is only a safety net. */
const RECHECK = MINUTE

export function refuseCycle(object: Managed, catalog: Catalog): void {
  const cycle = catalog.cycleThrough(object)
  if (!cycle) return
  const message = `These objects wait for one another: ${cycle.map(label).join(' -> ')}. Remove one of the references.`
  throw Halt.stall('DependencyCycle', message)
}

/** Why the object may not start a release yet, if one of its dependencies is not Ready. */
export function unreadyDependency(object: Managed, catalog: Catalog): Halt | undefined {
  for (const ref of dependenciesOf(object)) {
    const dependency = catalog.get(keyOf(ref))
    const state = dependency && !dependency.deleting ? reportOf(dependency)?.state : undefined
    if (state === 'Ready') continue
    const standing = dependency ? `is ${state === 'Stalled' ? 'stalled' : 'not Ready'}` : 'does not exist'
    return Halt.wait('WaitingForDependency', `It depends on ${label(ref)}, which ${standing}.`, RECHECK)
  }
  return undefined
}

/** Dependencies are deleted last. In a cycle nobody could go first, so nobody waits. */
export function remainingDependants(object: Managed, catalog: Catalog): Halt | undefined {
  const dependants = catalog.dependantsOf(object)
  if (dependants.length === 0 || catalog.cycleThrough(object)) return undefined
  const message = `Still needed by ${firstFew(dependants.map(label))}. It is deleted once they are gone or no longer name it.`
  return Halt.wait('WaitingForDependants', message, RECHECK)
}
