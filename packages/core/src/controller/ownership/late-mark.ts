import { SECOND } from '../../clock.ts'
import { type Decision, wait } from '../../model/decision.ts'
import type { Observation } from '../../model/kind.ts'
import type { Environment } from '../environment.ts'
import type { Managed } from '../managed.ts'
import { reportOf } from '../status/status.ts'
import type { Store } from '../store/store.ts'
import type { Claim } from './claim.ts'
import { placedPeers, remembersOwning, type Subject } from './rivals.ts'

// A kind with `lateMark`, such as a Stack, can write its mark only with a real update, so a deletion cannot hand the
// resource over in AWS. The next owner records it in its own memory, and the deleted object stays until it has.

/** An adoption counts at once, because there is no mark to write for it. */
export function adoptWithoutMarking(
  found: Claim,
  subject: Subject,
  observed: Observation,
  env: Environment,
): Claim {
  // A one-shot deletion cannot remember an adoption that left no mark, so there the spec alone decides.
  if (subject.object.deleting && env.mode.remembers) return found
  const inherited = found.standing === 'foreign' && isBeingHandedOver(subject, observed, env.store)
  return found.standing === 'adoptable' || inherited ? { standing: 'restored', mark: found.mark } : found
}

/** Whether an object of this namespace holds the resource, and is being deleted. */
function isBeingHandedOver(subject: Subject, observed: Observation, store: Store): boolean {
  const handsOver = ({ spec, namespace, deleting }: Managed) =>
    deleting && spec.suspend !== true && namespace === subject.object.namespace
  return placedPeers(subject, store).some((peer) => handsOver(peer) && remembersOwning(peer, observed))
}

export function awaitNextOwner(nextOwner: Managed, done: Decision<object>): Decision<object> {
  const reason = reportOf(nextOwner)?.reason ?? 'NotOwned'
  if (nextOwner.status?.memory?.mark || !['NotOwned', 'OwnedByAnother'].includes(reason)) return done
  return wait('HandingOver', `Waiting for ${nextOwner.kind}/${nextOwner.name} to take over.`, 2 * SECOND, {
    overdue: () => done,
  })
}
