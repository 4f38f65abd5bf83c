import { resolve } from 'node:path'
import { distance } from 'fastest-levenshtein'
import { isRecord, type Path, valueAt } from '../data.ts'
import { awsAccount } from '../engine/account.ts'
import { GROUP, keyOf } from '../engine/object.ts'
import { showPath } from '../engine/validate.ts'
import { InvalidInput } from '../invalid-input.ts'
import { kindNamed, kinds } from '../kinds.ts'
import { checkManifest, isData } from '../library/check.ts'
import type { Manifest } from '../library/objects.ts'
import type { InputOptions } from '../library/options.ts'
import type { Parsed } from './documents.ts'
import { readSources } from './files.ts'
import { interpret } from './unquoted.ts'

type Item = Record<string, unknown>

/**
 * The manifests in files, folders or `-`. Other tools' kinds are passed over.
 * Throws `InvalidInput` with the file, line and field of every problem.
 */
export async function readManifests(
  paths: string | readonly string[],
  { vars, namespace = 'default' }: InputOptions = {},
): Promise<Manifest[]> {
  const { parseDocuments } = await import('./documents.ts')
  const manifests: Manifest[] = []
  const problems: string[] = []
  const declaredAt = new Map<string, string>()
  for (const source of (await Promise.all([paths].flat().map(readSources))).flat()) {
    const items = parseDocuments(source).flatMap((document) => {
      const ours = itemsOf(document)
      if (ours.length > 0) problems.push(...document.lost())
      return ours
    })
    for (const [item, locate] of items) {
      const { value, problems: found } = interpret(item, (each) => checkManifest(each, vars))
      problems.push(...found.map(({ path, message }) => `${locate(path)}: ${showPath(path)}: ${message}`))
      if (found.length > 0) continue

      const manifest = anchorPath(value, source.folder)
      const { kind, metadata } = manifest
      const key = keyOf({ kind, name: metadata.name, namespace: metadata.namespace ?? namespace })
      const first = isData(kind) ? undefined : declaredAt.get(key)
      if (first) problems.push(`${locate([])}: ${kind}/${metadata.name} is declared twice, first at ${first}`)
      else declaredAt.set(key, locate([]))
      manifests.push(manifest)
    }
  }
  if (problems.length > 0) throw new InvalidInput(problems)
  return manifests
}

/** The objects that concern us in a document, which may be a `kind: List` or a JSON array. */
function itemsOf({ data, locate }: Omit<Parsed, 'lost'>): [Item, Parsed['locate']][] {
  const within = (items: unknown[], ...prefix: Path) =>
    items.flatMap((item, index) =>
      itemsOf({ data: item, locate: (path) => locate([...prefix, index, ...path]) }),
    )
  if (Array.isArray(data)) return within(data)
  if (!isRecord(data)) return []
  if (String(data.kind).endsWith('List') && Array.isArray(data.items)) return within(data.items, 'items')
  return concernsUs(data) ? [[data, locate]] : []
}

/** One that is nearly ours is checked too, so that a typo in its first lines does not hide it. */
function concernsUs({ apiVersion, kind }: Item): boolean {
  if (isData(kind)) return apiVersion === 'v1' || apiVersion === undefined
  const group = typeof apiVersion === 'string' ? (apiVersion.split('/')[0] as string) : undefined
  if (group?.toLowerCase().includes(GROUP.split('.')[0] as string)) return true
  const ourKind = [...kinds, awsAccount].some((each) => each.name === kind)
  // Other groups have a Stack too, and theirs is not ours. A group has a dot, and is far from our name.
  return ourKind && (!group?.includes('.') || distance(group, GROUP) <= 2)
}

/** A local path is written relative to its manifest. */
function anchorPath(manifest: Item, folder: string): Manifest {
  const { field = [] } = kindNamed(manifest.kind)?.localFile ?? {}
  const [name = '', parent] = [field.at(-1), valueAt(manifest.spec, field.slice(0, -1))]
  if (isRecord(parent) && typeof parent[name] === 'string') parent[name] = resolve(folder, parent[name])
  return manifest as unknown as Manifest
}
