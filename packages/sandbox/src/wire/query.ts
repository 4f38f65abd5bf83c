import type { NormalizedSchema } from '@smithy/core/schema'

type Tree = string | { [key: string]: Tree }

/** Decodes the query protocol, which the SDK can only encode: `Tags.member.1.Key=a`. */
export function readQuery(schema: NormalizedSchema, body: string): Record<string, unknown> {
  const root: Record<string, Tree> = Object.create(null)
  for (const [key, value] of new URLSearchParams(body)) {
    const path = key.split('.')
    const last = path.pop() as string
    let node = root
    for (const part of path) {
      node[part] ||= Object.create(null)
      node = node[part] as Record<string, Tree>
    }
    node[last] = value
  }
  return convert(schema, root) as Record<string, unknown>
}

const child = (tree: Tree, key: string) => (typeof tree === 'string' ? undefined : tree[key])

function convert(schema: NormalizedSchema, tree: Tree): unknown {
  if (schema.isListSchema()) {
    return Object.values(child(tree, 'member') ?? {}).map((item) => convert(schema.getValueSchema(), item))
  }
  if (schema.isStructSchema()) {
    const members = [...schema.structIterator()].flatMap(([name, member]) => {
      const value = child(tree, name)
      return value === undefined ? [] : [[name, convert(member, value)]]
    })
    return Object.fromEntries(members)
  }
  if (schema.isBooleanSchema()) return tree === 'true'
  return schema.isNumericSchema() ? Number(tree) : tree
}
