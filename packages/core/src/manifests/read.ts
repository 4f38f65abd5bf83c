import { resolve } from 'node:path'
import { distance } from 'fastest-levenshtein'
import type { Path } from '../data.ts'
import { isRecord, valueAt } from '../data.ts'
import { awsAccount } from '../engine/account.ts'
import { GROUP } from '../engine/object.ts'
import { type Problem, showPath } from '../engine/validate.ts'
import { kinds } from '../kinds.ts'
import { checkManifest, InvalidInput, isData } from '../library/check.ts'
import type { Manifest } from '../library/objects.ts'
import type { Parsed, Unquoted } from './documents.ts'
import { readSources } from './files.ts'

type Item = Record<string, unknown>

/**
 * The manifests in files, folders or `-`. Other tools' kinds are passed over.
 * Throws `InvalidInput` with the file, line and field of every problem.
 */
export async function readManifests(
  paths: string | readonly string[],
  { vars }: { vars?: Record<string, string> } = {},
): Promise<Manifest[]> {
  const { parseDocuments } = await import('./documents.ts')
  const manifests: Manifest[] = []
  const problems: string[] = []
  for (const source of (await Promise.all([paths].flat().map(readSources))).flat()) {
    for (const [item, locate] of parseDocuments(source).flatMap(itemsOf)) {
      const { manifest, found } = interpret(item, vars)
      problems.push(...found.map(({ path, message }) => `${locate(path)}: ${showPath(path)}: ${message}`))
      if (found.length === 0) manifests.push(anchorPaths(manifest, source.folder))
    }
  }
  if (problems.length > 0) throw new InvalidInput(problems)
  return manifests
}

/** The objects that concern us in a document, which may be a `kind: List` or a JSON array. */
function itemsOf({ data, locate }: Parsed): [Item, Parsed['locate']][] {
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

const isUnquoted = (value: unknown): value is Unquoted =>
  typeof value === 'object' &&
  value !== null &&
  !Array.isArray(value) &&
  !isRecord(value) &&
  'source' in value

/**
 * Reads each unquoted value as its field needs it. It starts as written wherever YAML would change it,
 * so that `1.10` stays `1.10`, and is turned round where the schema objects.
 */
function interpret(item: Item, vars?: Record<string, string>): { manifest: Item; found: Problem[] } {
  const turned = new Set<string>()
  const read = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((each, index) => read(each, [...path, index]))
    if (isRecord(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, read(each, [...path, key])]))
    }
    if (!isUnquoted(value)) return value
    const faithful = String(value.value) === value.source && !/[.e]\W?\d|\d{16}/.test(value.source)
    return faithful === (turned.size > 0 && turned.has(showPath(path))) ? value.source : value.value
  }

  const first = read(item, []) as Item
  const objections = checkManifest(first, vars)
  if (objections.length === 0) return { manifest: first, found: [] }
  let found = objections
  let manifest = first
  // Problems come in layers: the envelope's, then the variables', then the spec's.
  for (let layer = 0; layer < 3; layer++) {
    const mistyped = found.filter(({ message }) =>
      /^must be (text|a number|a whole number|true or false)/.test(message),
    )
    for (const { path } of mistyped) if (isUnquoted(valueAt(item, path))) turned.add(showPath(path))
    manifest = read(item, []) as Item
    found = checkManifest(manifest, vars)
  }
  return { manifest, found }
}

/** Local paths are written relative to their manifest. */
function anchorPaths(manifest: Item, folder: string): Manifest {
  for (const dotted of kinds.find((each) => each.name === manifest.kind)?.localPaths ?? []) {
    const path = dotted.split('.')
    const field = path.pop() as string
    const parent = valueAt(manifest.spec, path) as Item | undefined
    if (typeof parent?.[field] === 'string') parent[field] = resolve(folder, parent[field])
  }
  return manifest as unknown as Manifest
}
