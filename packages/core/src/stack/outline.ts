import { isMap, isScalar, isSeq, parseDocument } from 'yaml'

export type Section = Record<string, Record<string, unknown> | undefined>
export type Outline = Record<string, Section | undefined>

function contentOf(node: unknown): unknown {
  if (isMap(node)) return Object.fromEntries(node.items.map((pair) => [plain(pair.key), plain(pair.value)]))
  if (isSeq(node)) return node.items.map(plain)
  return isScalar(node) ? node.value : undefined
}

/** Every scalar is text, and `!Ref A` is `{ '!Ref': 'A' }`. */
function plain(node: unknown): unknown {
  const tag = (node as { tag?: string } | null)?.tag
  return tag ? { [tag]: contentOf(node) } : contentOf(node)
}

/** JSON or YAML. Empty where it is neither. */
export function parseOutline(text: string): Outline {
  const { contents, errors } = parseDocument(text, { schema: 'failsafe', uniqueKeys: false })
  return errors.length === 0 && isMap(contents) ? (plain(contents) as Outline) : {}
}
