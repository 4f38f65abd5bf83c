import { awsAccount, commonSpec, type Kind, kinds, MINUTE } from '@evenkeel/core/hosting'
import { switches } from '@evenkeel/sandbox'
import { fileNameOf, GENERATED, type Schema, schemaOf } from '../schemas.ts'

const cell = (text: string) => text.replaceAll('|', '\\|').replaceAll('<', '&lt;').replaceAll('$', '\\$')

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.flatMap((each) => (each === null ? [] : `\`${each}\``)).join(', ')
  if (schema.items) return `list of ${typeOf(schema.items)}`
  if (!schema.properties && typeof schema.additionalProperties === 'object') {
    return `map of ${typeOf(schema.additionalProperties)}`
  }
  return schema.type === 'string' || !schema.type ? 'text' : schema.type
}

function rowsOf(schema: Schema, prefix: string, immutable: string[] = []): string[] {
  if (schema.items) return rowsOf(schema.items, prefix.replace(/\.$/, '[].'))
  if (typeof schema.additionalProperties === 'object') {
    return rowsOf(schema.additionalProperties, `${prefix}*.`)
  }
  return Object.entries(schema.properties ?? {}).flatMap(([name, field]) => {
    const notes = [
      cell(field.description ?? ''),
      schema.required?.includes(name) && '**Required.**',
      immutable.includes(name) && 'Immutable.',
      field.default !== undefined && `Default: \`${JSON.stringify(field.default).replace(/^"|"$/g, '')}\`.`,
    ]
    return [
      `| \`${prefix}${name}\` | ${typeOf(field)} | ${notes.filter(Boolean).join(' ')} |`,
      ...rowsOf(field, `${prefix}${name}.`),
    ]
  })
}

const page = (title: string, introduction: string, heading: string[], rows: string[]) =>
  [
    `<!-- ${GENERATED} -->`,
    `# ${title}`,
    '',
    introduction,
    '',
    `| ${heading.join(' | ')} |`,
    `|${'---|'.repeat(heading.length)}`,
    ...rows,
    '',
  ].join('\n')

const FIELDS = ['Field', 'Type', 'Meaning']

const common = schemaOf({ schema: commonSpec })

function kindPage(kind: Kind): string {
  const schema = schemaOf(kind)
  const own = Object.entries(schema.properties ?? {}).filter(([name]) => !common.properties?.[name])
  const introduction = [
    kind.description,
    `It also has the [common fields](common.md); its \`progressDeadline\` is ${kind.progressDeadline / MINUTE}m by default.`,
    `[Its manual page](../kinds/${fileNameOf(kind)}.md) says how it behaves.`,
  ]
  const rows = rowsOf({ ...schema, properties: Object.fromEntries(own) }, '', kind.identity)
  return page(`${kind.name} fields`, introduction.join(' '), FIELDS, rows)
}

const pathOf = (kind: { name: string }) => `docs/reference/${fileNameOf(kind)}.md`

/** The reference pages: each kind's fields, and the sandbox's switches. */
export default async () => ({
  ...Object.fromEntries(kinds.map((kind) => [pathOf(kind), kindPage(kind)])),
  [pathOf(awsAccount)]: page(
    `${awsAccount.name} fields`,
    awsAccount.description,
    FIELDS,
    rowsOf(schemaOf(awsAccount), ''),
  ),
  'docs/reference/common.md': page(
    'Common fields',
    'Every kind but AwsAccount has these in its `spec`.',
    FIELDS,
    rowsOf(common, ''),
  ),
  'docs/reference/switches.md': page(
    'Sandbox switches',
    'Each stands for AWS behaviour that nobody has verified. All start off, and the tests run both ways.',
    ['Switch', 'While it is on'],
    Object.entries(switches).map(([name, meaning]) => `| \`${name}\` | ${cell(meaning)} |`),
  ),
})
