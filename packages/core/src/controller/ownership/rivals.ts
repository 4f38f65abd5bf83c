import type { Kind, Observation } from '../../model/kind.ts'
import { ownerOf } from '../../model/marks.ts'
import { keyOf } from '../../model/object.ts'
import { namesIn } from '../../model/substitute.ts'
import type { Managed } from '../managed.ts'
import { mayUnsealTo, sealedIn } from '../secrets/sealed.ts'
import { Secrets } from '../secrets/secrets.ts'
import { lastKnownSpec } from '../spec/last-known.ts'
import { describeTarget, resolve, type Surroundings } from '../spec/resolve.ts'
import type { Target } from '../status/memory.ts'
import type { Store } from '../store/store.ts'

/** An object, and the resource that it has resolved to. */
export interface Subject {
  object: Managed
  kind: Kind
  target: Target
}

/** The other objects, in any namespace, that name the same resource and are not being deleted. */
export function findRivals(subject: Subject, around: Surroundings): Promise<Managed[]> {
  const peers = [...placedPeers(subject, around.store), ...around.store.newPeersOf(subject.object)]
  return thoseNaming(
    subject,
    peers.filter((peer) => !peer.deleting),
    around,
  )
}

/** The others whose status names the resource, or may. Only such an object can remember owning it. */
export const placedPeers = ({ object, target }: Subject, store: Store): Managed[] => [
  ...new Set([...store.peersAt(object, target.resource), ...store.hiddenPeersOf(object)]),
]

/** The other object that a mark names, if it is of this installation and still there. */
export function peerMarked(
  owner: string,
  subject: Subject,
  { store, installation }: Surroundings,
): Managed[] {
  const { object } = subject
  // An owner that was too long ends in a digest, from which its key cannot be had.
  const peers = owner.includes('+')
    ? [...placedPeers(subject, store), ...store.newPeersOf(object)]
    : [store.get(owner.slice(installation.length + 1)) ?? []].flat()
  return peers.filter(
    (peer) =>
      peer.kind === object.kind && keyOf(peer) !== keyOf(object) && ownerOf(installation, peer) === owner,
  )
}

/** Those of these peers that name the same resource. */
export async function thoseNaming(
  subject: Subject,
  peers: Managed[],
  around: Surroundings,
): Promise<Managed[]> {
  const rivals: Managed[] = []
  const ours = describeTarget(subject.target)
  for (const peer of new Set(peers)) {
    const theirs = recordedTarget(peer) ?? (await resolvedTarget(peer, subject.kind, around))
    const alike = theirs ? describeTarget(theirs) === ours : spellsAlike(peer, subject)
    if (alike) rivals.push(peer)
  }
  return rivals
}

/** One that arrived a moment ago has no target in its status yet, and a status hides what a Secret named. */
function recordedTarget({ status }: Managed): Target | undefined {
  const recorded = status?.memory?.target
  return recorded && sealedIn(describeTarget(recorded)).length === 0 ? recorded : undefined
}

async function resolvedTarget(peer: Managed, kind: Kind, around: Surroundings): Promise<Target | undefined> {
  return (await resolve(peer, kind, around, new Secrets()).catch(() => undefined))?.target
}

/** For a peer that cannot be resolved. The same variable in another namespace is another variable. */
function spellsAlike(peer: Managed, { object, kind, target }: Subject): boolean {
  const resolved: Record<string, unknown> = { ...target.fields, region: target.region }
  const known = lastKnownSpec(peer, kind)
  return [...kind.identity, 'region', 'account'].every((field) => {
    const theirs = peer.spec[field]
    if (theirs !== undefined && known[field] === resolved[field]) return true
    return (
      theirs === object.spec[field] && (peer.namespace === object.namespace || namesIn(theirs).length === 0)
    )
  })
}

/** Whether an object's memory says that the resource is its own, and the mark in AWS does not say otherwise. */
export function remembersOwning({ status }: Managed, { resource }: Observation): boolean {
  const { mark, resourceUid, predecessor } = status?.memory ?? {}
  if (!mark || ![undefined, mark.owner, predecessor].includes(resource?.mark?.owner)) return false
  const live = resource?.uid
  // A stack's id holds its name, which a status hides if it came from a Secret.
  return resourceUid && live && sealedIn(resourceUid).length > 0
    ? mayUnsealTo(resourceUid, live)
    : resourceUid === live
}
