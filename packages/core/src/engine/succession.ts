import { SECOND } from '../clock.ts'
import type { Catalog } from './catalog.ts'
import { type Decision, wait } from './decision.ts'
import type { Kind, Observation } from './kind.ts'
import type { Managed } from './object.ts'
import { describeTarget, resolve, type Surroundings } from './resolve.ts'
import { Secrets } from './secrets.ts'
import { reportOf, type Target } from './status.ts'

/** Another object in the namespace that names the same resource, as after a rename in Git. */
export async function findHeir(
  object: Managed,
  target: Target,
  kind: Kind,
  around: Surroundings,
): Promise<Managed | undefined> {
  for (const peer of around.catalog.peersOf(object)) {
    if (peer.namespace !== object.namespace || peer.deleting) continue
    // One that arrived a moment ago has not been resolved yet.
    const theirs =
      peer.status?.memory?.target ??
      (await resolve(peer, kind, around, new Secrets()).catch(() => undefined))?.target
    // One that cannot be resolved at all still counts if it spells the resource the same way.
    const alike = theirs
      ? describeTarget(theirs) === describeTarget(target)
      : [...kind.identity, 'region', 'account'].every((field) => peer.spec[field] === object.spec[field])
    if (alike) return peer
  }
  return undefined
}

// A late mark cannot be handed over in AWS. The heir takes the resource from the object that is leaving,
// which stays until it has.

/** Whether an object of this namespace holds the resource, and is being deleted. */
export function isBequeathed(object: Managed, { resource }: Observation, catalog: Catalog): boolean {
  return catalog.peersOf(object).some(({ namespace, deleting, spec, status }) => {
    const { mark, incarnation, predecessor } = status?.memory ?? {}
    const holds =
      mark &&
      incarnation === resource?.incarnation &&
      [undefined, mark.owner, predecessor].includes(resource?.mark?.owner)
    return holds && deleting && spec.suspend !== true && namespace === object.namespace
  })
}

export function awaitHeir(heir: Managed, departure: Decision<object>): Decision<object> {
  const reason = reportOf(heir)?.reason ?? 'NotOwned'
  if (heir.status?.memory?.mark || !['NotOwned', 'OwnedByAnother'].includes(reason)) return departure
  return wait('HandingOver', `Waiting for ${heir.kind}/${heir.name} to take over.`, 2 * SECOND, {
    overdue: () => departure,
  })
}
