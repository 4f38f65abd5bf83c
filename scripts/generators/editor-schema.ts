import { API_VERSION } from '@evenkeel/core/hosting'
import { definitions, schemaOf, toJson } from '../schemas.ts'

/** The JSON Schema with which an editor checks manifests, and leaves other documents alone. */
export default async () => ({
  'deploy/evenkeel.schema.json': toJson({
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
  }),
})
