import { awsAccount, GROUP, type Kind, kinds, pluralOf } from '@evenkeel/core/hosting'
import {
  admittingVariables,
  fileNameOf,
  HAS_VARIABLE,
  IS_VARIABLE,
  type Schema,
  schemaOf,
  toYaml,
} from '../schemas.ts'

const PRESERVE = 'x-kubernetes-preserve-unknown-fields'
const RULES = 'x-kubernetes-validations'

// Structural schemas forbid `type` inside `anyOf`. Bounds that nothing of a type can meet pick that type out.
const IS_STRING = { not: { minLength: 1, maxLength: 0 } }
const IS_NUMBER = { not: { minimum: 1, maximum: 0 } }
const IS_LIST = { not: { minItems: 1, maxItems: 0 } }

/**
 * Free text must be a string, and the refusal must say what to do. `type: string` has no message of ours, and
 * CEL cannot see a field that may be a boolean. But the API server prints the first alternative's `enum`.
 */
function quotedText(alternatives: Schema[]): Schema {
  const anyOf = [{ enum: ['text: quote it'] }, IS_STRING]
  const items = alternatives.find((each) => each.items)?.items
  return items ? { anyOf: [...anyOf, IS_LIST], items: structural(items) } : { anyOf }
}

/** Text keeps its type, which rules and columns need. A number or a boolean loses its own, and is checked without. */
function orVariable({ type, enum: words, pattern, ...rest }: Schema): Schema {
  if (words) return { type, ...rest, anyOf: [{ enum: words }, { pattern: HAS_VARIABLE }] }
  if (pattern) return { type, pattern: `${pattern}|${HAS_VARIABLE}`, ...rest }
  const own = type === 'boolean' ? [{ enum: [true, false] }] : [{ enum: ['a number, or $(NAME)'] }, IS_NUMBER]
  const whole = type === 'integer' && { multipleOf: 1 }
  return { ...rest, ...whole, anyOf: [...own, { ...IS_STRING, pattern: IS_VARIABLE }], [PRESERVE]: true }
}

/** The subset of JSON Schema that Kubernetes calls structural. */
function structural(schema: Schema): Schema {
  // Defaults are left to the controller: in a CRD they would be written into the spec, and could never change.
  const {
    default: fallback,
    anyOf,
    properties,
    items,
    additionalProperties: extra,
    propertyNames,
    ...rest
  } = schema
  const result: Schema = rest
  if (fallback !== undefined) result.description = `${rest.description} Default: ${JSON.stringify(fallback)}.`
  // Bounds that only say "a safe integer" do not fit Kubernetes's own.
  if (rest.maximum === Number.MAX_SAFE_INTEGER) result.maximum = undefined
  if (rest.minimum === Number.MIN_SAFE_INTEGER) result.minimum = undefined
  if (rest.enum && rest.nullable) result.enum = [...new Set([...rest.enum, null])]
  if (items) result.items = structural(items)
  if (properties) {
    result.properties = Object.fromEntries(
      Object.entries(properties).map(([name, each]) => [name, structural(each)]),
    )
  } else if (typeof extra === 'object') {
    result.additionalProperties = structural(extra)
  }
  if (anyOf?.some((each) => each.type === 'boolean')) Object.assign(result, quotedText(anyOf))
  // Only a field with no type takes values of several.
  if (!rest.type || (properties && typeof extra === 'object')) result[PRESERVE] = true
  return result
}

const text = (description?: string) => ({ type: 'string', description })
const time = { type: 'string', format: 'date-time' }

const texts = (names: string) => Object.fromEntries(names.split(' ').map((name) => [name, text()]))

const status = {
  type: 'object',
  // With no generation at all, Flux and `kubectl wait` would take a new object for a healthy one.
  default: { observedGeneration: -1 },
  // It has one writer. Otherwise each of its keys is listed in `managedFields`, and compared at every write.
  'x-kubernetes-map-type': 'atomic',
  properties: {
    observedGeneration: {
      type: 'integer',
      format: 'int64',
      default: -1,
      description: 'The generation that the conditions speak of.',
    },
    conditions: {
      type: 'array',
      description: 'Ready, and while they hold, Reconciling or Stalled.',
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['type'],
      items: {
        type: 'object',
        required: ['type', 'status'],
        properties: {
          type: text(),
          status: text(),
          reason: text(),
          message: text(),
          lastTransitionTime: time,
          observedGeneration: { type: 'integer', format: 'int64' },
        },
      },
    },
    outputs: { type: 'object', additionalProperties: text(), description: 'Facts about what is serving.' },
    checks: {
      type: 'array',
      description: 'What is known of the revision that is on trial, or that serves.',
      items: { type: 'object', properties: { name: text(), result: text(), message: text() } },
    },
    history: {
      type: 'array',
      description: 'The last ten releases, the newest first.',
      items: {
        type: 'object',
        properties: { ...texts('revision result summary source by'), startedAt: time, finishedAt: time },
      },
    },
    release: {
      type: 'object',
      description: 'The release that is under way, or that waits to begin.',
      properties: {
        ...texts('revision phase to summary source token waitsFor'),
        percent: { type: 'number' },
        step: { type: 'integer' },
        steps: {
          type: 'array',
          items: { type: 'object', properties: { percent: { type: 'number' }, pause: text() } },
        },
      },
    },
    revisions: {
      type: 'object',
      description: 'The stable revision, the one before it, and the one that is rejected.',
      properties: texts('stable previous rejected'),
    },
    paused: { type: 'object', description: 'Present while releases are paused.', properties: texts('by') },
    answers: {
      type: 'array',
      description: 'What became of the last request of each verb, such as rollback.',
      items: {
        type: 'object',
        properties: { ...texts('verb id message by'), accepted: { type: 'boolean' } },
      },
    },
    lastHandledReconcileAt: text('The last reconcile request that was handled.'),
    memory: {
      type: 'object',
      [PRESERVE]: true,
      description: "The controller's own notes. Not an interface.",
    },
  },
}

function immutable(field: string, spec: Schema) {
  const same = `self.${field} == oldSelf.${field}`
  const rule = spec.required?.includes(field)
    ? same
    : `has(self.${field}) == has(oldSelf.${field}) && (!has(self.${field}) || ${same})`
  return { rule, message: `${field} is immutable. Declare a new object instead.`, fieldPath: `.${field}` }
}

const column = (name: string, jsonPath: string, more = {}) => ({ name, type: 'string', jsonPath, ...more })
const ready = (field: string) => `.status.conditions[?(@.type=="Ready")].${field}`

function kindCrd(kind: Kind) {
  const spec = admittingVariables(structural(schemaOf(kind)), orVariable)
  // The region and account may be spelled out later. The controller stalls if they come to mean another.
  spec[RULES] = [
    ...((spec[RULES] as object[]) ?? []),
    ...kind.identity.map((field) => immutable(field, spec)),
  ]
  const columns = [
    ...Object.entries(kind.columns).map(([name, path]) => column(name, path)),
    column('Ready', ready('status')),
    column('Reason', ready('reason')),
    column('Message', ready('message'), { priority: 1 }),
  ]
  return crdOf(kind, { scope: 'Namespaced', categories: ['evenkeel'], spec, status, columns })
}

/** An account is not in the category, so that `kubectl wait evenkeel --all` can succeed. */
const accountCrd = () =>
  crdOf(awsAccount, {
    scope: 'Cluster',
    spec: structural(schemaOf(awsAccount)),
    columns: [
      column('Account', '.spec.accountId'),
      column('Role', '.spec.roleArn'),
      column('Region', '.spec.region'),
    ],
  })

interface Particulars {
  scope: 'Namespaced' | 'Cluster'
  categories?: string[]
  spec: Schema
  status?: object
  columns: object[]
}

function crdOf(
  kind: { name: string; description: string },
  { scope, categories, spec, status, columns }: Particulars,
) {
  const plural = pluralOf(kind.name)
  const version = {
    name: 'v1alpha1',
    served: true,
    storage: true,
    subresources: status && { status: {} },
    additionalPrinterColumns: [...columns, column('Age', '.metadata.creationTimestamp', { type: 'date' })],
    schema: {
      openAPIV3Schema: {
        type: 'object',
        description: kind.description,
        required: ['spec'],
        properties: { spec: { description: 'What is declared.', ...spec }, status },
      },
    },
  }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${GROUP}`, labels: { 'app.kubernetes.io/name': 'evenkeel' } },
    spec: {
      group: GROUP,
      scope,
      names: { kind: kind.name, plural, singular: kind.name.toLowerCase(), categories },
      versions: [version],
    },
  }
}

/** A chart can only hold files of its own folder, so it has a copy. */
const filesOf = (kind: { name: string }, crd: object) =>
  ['crds', 'deploy/chart/crds'].map((folder) => [`${folder}/${fileNameOf(kind)}.yaml`, toYaml(crd)])

export default async () =>
  Object.fromEntries([
    ...kinds.flatMap((kind) => filesOf(kind, kindCrd(kind))),
    ...filesOf(awsAccount, accountCrd()),
  ])
