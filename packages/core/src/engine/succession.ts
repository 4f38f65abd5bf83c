import type { Kind } from './kind.ts'
import type { Managed } from './object.ts'
import { describeTarget, resolve, type Surroundings } from './resolve.ts'
import { Secrets } from './secrets.ts'
import type { Target } from './status.ts'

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
