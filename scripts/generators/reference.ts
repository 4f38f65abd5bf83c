import { API_VERSION, commonSpec, kinds } from '@evenkeel/core/hosting'
import { switches } from '@evenkeel/sandbox'
import { definitions, fileNameOf, GENERATED, type Schema, schemaOf, toJson } from '../schemas.ts'

const cell = (text: string) => text.replaceAll('|', '\\|').replaceAll('<', '&lt;').replaceAll('$', '\\$')

function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.flatMap((each) => (each === null ? [] : `\`${each}\``)).join(', ')
  if (schema.items) return `list of ${typeOf(schema.items)}`
  if (!schema.properties && typeof schema.additionalProperties === 'object')
    return `map of ${typeOf(schema.additionalProperties)}`
  return schema.type === 'string' || !schema.type ? 'text' : schema.type
}

function rowsOf(schema: Schema, prefix: string, immutable: string[] = []): string[] {
  if (schema.items) return rowsOf(schema.items, prefix.replace(/\.$/, '[].'))
  if (typeof schema.additionalProperties === 'object')
    return rowsOf(schema.additionalProperties, `${prefix}*.`)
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

/** The field reference, and the JSON Schema for editors. */
export default async () => {
  const common = schemaOf({ schema: commonSpec })
  const files: Record<string, string> = {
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
  }
  for (const definition of definitions) {
    const kind = kinds.find((each) => each === definition)
    const schema = schemaOf(definition)
    const own = Object.entries(schema.properties ?? {}).filter(
      ([name]) => !kind || !common.properties?.[name],
    )
    const more = kind
      ? ` It also has the [common fields](common.md); its \`progressDeadline\` is ${kind.progressDeadline / 60_000}m by default. [Its manual page](../kinds/${fileNameOf(kind)}.md) says how it behaves.`
      : ''
    const rows = rowsOf({ ...schema, properties: Object.fromEntries(own) }, '', kind?.identity)
    files[`docs/reference/${fileNameOf(definition)}.md`] = page(
      `${definition.name} fields`,
      definition.description + more,
      FIELDS,
      rows,
    )
  }

  files['deploy/evenkeel.schema.json'] = toJson({
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'evenkeel manifests',
    type: 'object',
    if: { properties: { apiVersion: { const: API_VERSION } }, required: ['apiVersion'] },
    // biome-ignore lint/suspicious/noThenProperty: a JSON Schema keyword
    then: {
      required: ['kind', 'metadata', 'spec'],
      oneOf: definitions.map((each) => ({
        description: each.description,
        properties: {
          kind: { const: each.name },
          spec: { ...schemaOf(each, 'draft-7'), $schema: undefined },
        },
      })),
    },
  })
  return files
}
