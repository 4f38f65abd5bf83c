import type { Host } from '../engine/host.ts'
import { keyOf, type Managed, type ObjectRef } from '../engine/object.ts'
import { showPath } from '../engine/validate.ts'
import { checkManifest, InvalidInput, isData, withVars } from './check.ts'
import type { Manifest, Metadata } from './objects.ts'

export interface InputOptions {
  /** For objects that name none. `default` unless given. */
  namespace?: string
  /** Variables for every object. They take the place of declared ones of the same name. */
  vars?: Record<string, string>
}

export const requestedAt = (annotations: Metadata['annotations']): string | undefined => {
  const requests = [
    annotations?.['evenkeel.dev/requestedAt'],
    annotations?.['reconcile.fluxcd.io/requestedAt'],
  ]
  // With both set, a change to either must count.
  return requests.filter(Boolean).join(' ') || undefined
}

/** The host of the library and the command: accounts, ConfigMaps and Secrets are among the objects given. */
export class LocalHost implements Host {
  readonly localFiles = true
  private readonly accountSpecs = new Map<string, unknown>()
  private readonly data = new Map<string, Record<string, string>>()
  save?: Host['save']

  constructor(private readonly options: InputOptions) {}

  refOf({ kind, metadata }: Pick<Manifest, 'kind' | 'metadata'>): ObjectRef {
    return { kind, namespace: metadata.namespace ?? this.options.namespace ?? 'default', name: metadata.name }
  }

  /** Checks all of them, keeps the supporting ones, and returns the rest. */
  take(manifests: readonly Manifest[]): Managed[] {
    this.check(manifests)
    return manifests.flatMap((manifest) => {
      const ref = this.refOf(manifest)
      if (manifest.kind === 'AwsAccount') this.accountSpecs.set(ref.name, manifest.spec)
      else if (!('spec' in manifest)) this.data.set(keyOf(ref), valuesOf(manifest))
      else {
        const spec = withVars(JSON.parse(JSON.stringify(manifest.spec)), this.options.vars)
        return { ...ref, spec, generation: 1, requestedAt: requestedAt(manifest.metadata.annotations) }
      }
      return []
    })
  }

  async account(name: string) {
    return this.accountSpecs.get(name)
  }

  accounts() {
    return [...this.accountSpecs.values()]
  }

  async configMap(namespace: string, name: string) {
    return this.data.get(keyOf({ kind: 'ConfigMap', namespace, name }))
  }

  async secret(namespace: string, name: string) {
    return this.data.get(keyOf({ kind: 'Secret', namespace, name }))
  }

  async writeOutputs({ namespace }: Managed, name: string, outputs: Record<string, string>) {
    this.data.set(keyOf({ kind: 'ConfigMap', namespace, name }), outputs)
  }

  private check(manifests: readonly Manifest[]): void {
    const seen = new Set<string>()
    const problems = manifests.flatMap((manifest) => {
      const label = `${manifest?.kind}/${manifest?.metadata?.name}`
      const found = checkManifest(manifest, this.options.vars)
      if (found.length > 0) return found.map(({ path, message }) => `${label}: ${showPath(path)}: ${message}`)
      const key = keyOf(this.refOf(manifest))
      const repeated = seen.has(key) && !isData(manifest.kind)
      seen.add(key)
      return repeated ? [`${label} is declared twice`] : []
    })
    if (problems.length > 0) throw new InvalidInput(problems)
  }
}

function valuesOf({ kind, data, stringData }: Exclude<Manifest, { spec: unknown }>): Record<string, string> {
  const decode = (value: string) => (kind === 'Secret' ? Buffer.from(value, 'base64').toString() : value)
  return Object.fromEntries([
    ...Object.entries(data ?? {}).map(([key, value]) => [key, decode(String(value))]),
    ...Object.entries(stringData ?? {}).map(([key, value]) => [key, String(value)]),
  ])
}
