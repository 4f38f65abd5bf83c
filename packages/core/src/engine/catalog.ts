import { isRecord } from '../data.ts'
import { keyOf, type Managed, type ObjectRef } from './object.ts'

/** What an object's spec names in `dependsOn` and `outputRef`. The spec may be invalid. */
export function dependenciesOf({ spec, namespace }: Pick<Managed, 'spec' | 'namespace'>): ObjectRef[] {
  const list = (value: unknown) => (Array.isArray(value) ? value : [])
  const refs = [...list(spec.dependsOn), ...list(spec.vars).map((each) => each?.valueFrom?.outputRef)]
  return refs.filter(isRecord).map((ref) => ({ namespace, kind: String(ref.kind), name: String(ref.name) }))
}

/** The objects that a host has, and how they depend on one another. */
export class Catalog {
  private readonly objects = new Map<string, Managed>()
  private readonly dependants = new Map<string, Set<string>>()

  get(key: string): Managed | undefined {
    return this.objects.get(key)
  }

  all(): Iterable<Managed> {
    return this.objects.values()
  }

  set(object: Managed): void {
    const key = keyOf(object)
    this.delete(key)
    this.objects.set(key, object)
    for (const dependency of dependenciesOf(object).map(keyOf)) {
      this.dependants.set(dependency, (this.dependants.get(dependency) ?? new Set<string>()).add(key))
    }
  }

  delete(key: string): void {
    const object = this.objects.get(key)
    this.objects.delete(key)
    for (const dependency of object ? dependenciesOf(object).map(keyOf) : []) {
      const others = this.dependants.get(dependency)
      others?.delete(key)
      if (others?.size === 0) this.dependants.delete(dependency)
    }
  }

  dependantsOf(object: ObjectRef): Managed[] {
    return [...(this.dependants.get(keyOf(object)) ?? [])].flatMap((key) => this.objects.get(key) ?? [])
  }

  peersOf(object: ObjectRef): Managed[] {
    const key = keyOf(object)
    const peers: Managed[] = []
    for (const [other, peer] of this.objects) if (peer.kind === object.kind && other !== key) peers.push(peer)
    return peers
  }

  /** The chain of dependencies that leads from an object back to itself, if there is one. */
  cycleThrough(start: Managed): Managed[] | undefined {
    const visited = new Set<Managed>()
    const walk = (chain: Managed[]): Managed[] | undefined => {
      for (const ref of dependenciesOf(chain.at(-1) as Managed)) {
        if (keyOf(ref) === keyOf(start)) return [...chain, start]
        const next = this.objects.get(keyOf(ref))
        if (!next || visited.has(next)) continue
        visited.add(next)
        const cycle = walk([...chain, next])
        if (cycle) return cycle
      }
      return undefined
    }
    return walk([start])
  }
}
