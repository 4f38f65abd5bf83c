import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
} from 'yaml'
import type { Path } from '../data.ts'
import { InvalidInput } from '../invalid-input.ts'
import type { Source } from './files.ts'
import { Unquoted } from './unquoted.ts'

const MOST_ALIAS_EXPANSIONS = 10_000
const DEEPEST = 64

export interface Parsed {
  /** Plain data, but for `Unquoted` in place of every number and boolean. */
  data: unknown
  /** `file:line:column` of a path, or of its nearest parent that was written. */
  locate(path: Path): string
}

export function parseDocuments({ name, text }: Source): Parsed[] {
  const lineCounter = new LineCounter()
  const at = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset)
    return `${name}:${line}:${col}`
  }
  // Plain errors, because the pretty ones quote the line, and the line may be a Secret's.
  const documents = parseAllDocuments(text.replace(/\r(?!\n)/g, '\n'), {
    lineCounter,
    merge: true,
    prettyErrors: false,
    logLevel: 'error',
  })
  return documents.map((document) => {
    const [error] = document.errors
    if (error) throw new InvalidInput([`${at(error.pos[0])}: ${error.message}`])
    try {
      keepSpelling(document)
      const data = document.toJS({ maxAliasCount: MOST_ALIAS_EXPANSIONS })
      return { data, locate: (path) => at(offsetOf(document, path)) }
    } catch (thrown) {
      throw new InvalidInput([`${at(document.range[0])}: ${(thrown as Error).message}`])
    }
  })
}

function keepSpelling(document: Document): void {
  visit(document, {
    Collection(_, __, parents) {
      // Each level is a collection and a pair.
      if (parents.length > 2 * DEEPEST) {
        throw new Error(`is nested deeper than the limit of ${DEEPEST} levels`)
      }
    },
    Alias(_, alias, parents) {
      const holdsItself = parents.some((parent) => 'anchor' in parent && parent.anchor === alias.source)
      if (holdsItself) throw new Error(`the anchor ${alias.source} contains itself`)
    },
    Scalar(role, scalar) {
      const { value, source = '' } = scalar
      if (typeof value !== 'number' && typeof value !== 'boolean') return
      // The serialiser passes on an object that has no `toJSON` as it is.
      scalar.value = role === 'key' ? source : new Unquoted(value, source)
    },
  })
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents
  let offset = (node as Node | null)?.range?.[0] ?? 0
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document)
    const pair = isMap(node)
      ? node.items.find((each) => isScalar(each.key) && each.key.value === key)
      : undefined
    const marker = (pair?.key ?? (isSeq(node) ? node.items[Number(key)] : undefined)) as Node | undefined
    if (!marker) break
    offset = marker.range?.[0] ?? offset
    node = pair ? pair.value : marker
  }
  return offset
}
