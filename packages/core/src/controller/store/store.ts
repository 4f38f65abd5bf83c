import { keyOf, type ObjectRef } from '../../model/object.ts'
import type { Managed } from '../managed.ts'
import { migrated } from '../status/migrate.ts'
import type { Status } from '../status/status.ts'
import { chainTo } from './chain.ts'
import { LINKS, linksOf, namesOf, PLACES, placesOf } from './keys.ts'
import { Index } from './multi-index.ts'
import { dependenciesOf, isOpenTo, keeps, resourcesReadBy } from './relations.ts'

/**
 * The objects that a host has, and how they bear on one another. Every reconcile asks, so no answer goes through
 * all of them.
 */
export class Store {
  private readonly objects = new Map<string, Managed>()
  private readonly links = new Index<Managed>()
  private readonly places = new Index<Managed>()
  /** Those from which no chain of waiting leads into a cycle. All that one of them waits for is here too. */
  private readonly acyclic = new Set<Managed>()

  get(key: string): Managed | undefined {
    return this.objects.get(key)
  }

  all(): Iterable<Managed> {
    return this.objects.values()
  }

  set(object: Managed): void {
    const key = keyOf(object)
    this.delete(key)
    this.objects.set(key, migrated(object))
    this.file(object)
  }

  /** A status says which resource an object has, so it must be changed through here. */
  setStatus(object: Managed, status: Status): void {
    object.status = status
    if (this.objects.get(keyOf(object)) === object) this.file(object)
  }

  delete(key: string): void {
    const object = this.objects.get(key)
    if (!object) return
    this.objects.delete(key)
    for (const index of [this.links, this.places, this.acyclic]) index.delete(object)
  }

  /** To a namespace that it is not open to, an object is the same as one that does not exist. */
  seenFrom(namespace: string, ref: ObjectRef): Managed | undefined {
    const object = this.objects.get(keyOf(ref))
    return object && isOpenTo(object, namespace) ? object : undefined
  }

  /** Those of its dependencies that exist, and let it depend on them. */
  dependedOnBy(object: Managed): Managed[] {
    return dependenciesOf(object).flatMap((ref) => this.seenFrom(object.namespace, ref) ?? [])
  }

  dependantsOf(object: Managed): Managed[] {
    return this.links.get(LINKS.needs(object)).filter(({ namespace }) => isOpenTo(object, namespace))
  }

  /** The objects of its namespace whose resources it reads, unless they in turn wait for it. */
  leadersOf(object: Managed): Managed[] {
    const leaders = this.readBy(object)
    if (leaders.length === 0 || this.isAcyclic(object)) return leaders
    return leaders.filter((leader) => !chainTo(object, [leader], (each) => this.awaitedBy(each)))
  }

  followersOf(leader: Managed): Managed[] {
    const readers = namesOf(leader).flatMap((name) => this.links.get(LINKS.reads(leader.namespace, name)))
    return [...new Set(readers)].filter((each) => resourcesReadBy(each).some((read) => keeps(leader, read)))
  }

  /** The chain of dependencies that leads from an object back to itself, if there is one. */
  cycleThrough(start: Managed): Managed[] | undefined {
    if (this.isAcyclic(start)) return undefined
    const chain = chainTo(start, this.dependedOnBy(start), (each) => this.dependedOnBy(each))
    return chain && [start, ...chain]
  }

  /** The others of its kind whose status names a resource in these words, in any account and region. */
  peersAt(object: ObjectRef, resource: string): Managed[] {
    return this.peers(object, [PLACES.at(resource)])
  }

  /** The others of its kind whose status does not show their resource, because a Secret names that. */
  hiddenPeersOf(object: ObjectRef): Managed[] {
    return this.peers(object, [PLACES.hidden])
  }

  /** The others of its kind that have yet to resolve to a resource, and are not being deleted. */
  newPeersOf(object: ObjectRef): Managed[] {
    return this.peers(object, [PLACES.new])
  }

  /** The others of its kind for which `Kind.shares` gives one of these names, or may once its variables are read. */
  peersSharing(object: ObjectRef, names: string[]): Managed[] {
    return this.peers(object, [...names.map(PLACES.shares), PLACES.sharesAny])
  }

  private peers({ kind, namespace, name }: ObjectRef, places: string[]): Managed[] {
    const found = new Set(places.flatMap((place) => this.places.get(`${kind} ${place}`)))
    return [...found].filter((peer) => peer.name !== name || peer.namespace !== namespace)
  }

  private file(object: Managed): void {
    this.places.update(object, placesOf(object))
    if (!this.links.update(object, linksOf(object))) return
    // It may have closed a cycle, for itself and for all that wait for it.
    this.acyclic.delete(object)
    const doubtful = new Set([object])
    for (const each of doubtful) {
      for (const waiting of [...this.dependantsOf(each), ...this.followersOf(each)]) {
        if (this.acyclic.delete(waiting)) doubtful.add(waiting)
      }
    }
  }

  private readBy(object: Managed): Managed[] {
    return resourcesReadBy(object).flatMap((resource) =>
      this.links.get(LINKS.keeps(object.namespace, resource)).filter((each) => keeps(each, resource)),
    )
  }

  private awaitedBy(object: Managed): Managed[] {
    return [...this.dependedOnBy(object), ...this.readBy(object)]
  }

  /** Depth first, and with a stack of its own, because a chain may be longer than the call stack. */
  private isAcyclic(start: Managed): boolean {
    if (this.acyclic.has(start)) return true
    // An object that has since been replaced or removed would never be forgotten.
    if (this.objects.get(keyOf(start)) !== start) return false
    const entered = new Set([start])
    const path = [{ object: start, ahead: this.awaitedBy(start) }]
    for (let last = path.at(-1); last; last = path.at(-1)) {
      const next = last.ahead.pop()
      if (!next) {
        this.acyclic.add(last.object)
        path.pop()
      } else if (!this.acyclic.has(next)) {
        if (entered.has(next)) return false
        entered.add(next)
        path.push({ object: next, ahead: this.awaitedBy(next) })
      }
    }
    return true
  }
}
