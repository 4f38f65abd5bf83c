import { isMap, isScalar, isSeq, parseDocument } from 'yaml'
import { fail } from '../service.ts'

export type Properties = Record<string, unknown>

export interface Declaration {
  Type: string
  Properties?: Properties
  Metadata?: unknown
  Condition?: string
  DependsOn?: string | string[]
  DeletionPolicy?: string
  UpdateReplacePolicy?: string
}

export interface Template {
  Transform?: string | string[]
  Description?: string
  Parameters?: Record<
    string,
    { Type?: string; Default?: unknown; NoEcho?: unknown; AllowedValues?: unknown[] }
  >
  Mappings?: Record<string, Record<string, Properties>>
  Conditions?: Properties
  Resources: Record<string, Declaration>
  Outputs?: Record<string, { Value: unknown; Condition?: string }>
}

export function invalid(message: string): never {
  return fail('ValidationError', message, 400)
}

/** Short tags become the long form: `!Ref A` is `{ Ref: 'A' }`. */
function plain(node: unknown): unknown {
  if (!isMap(node) && !isSeq(node) && !isScalar(node)) return undefined
  const value = isMap(node)
    ? Object.fromEntries(node.items.map((pair) => [plain(pair.key), plain(pair.value)]))
    : isSeq(node)
      ? node.items.map(plain)
      : node.value
  const name = /^!(\w+)$/.exec(node.tag ?? '')?.[1]
  return name ? { [name === 'Ref' || name === 'Condition' ? name : `Fn::${name}`]: value } : value
}

export function parseTemplate(text: string): Template {
  const document = parseDocument(text)
  const at = document.errors[0]?.linePos?.[0]
  if (at) invalid(`Template format error: YAML not well-formed. (line ${at.line}, column ${at.col})`)
  const template = plain(document.contents) as Template | undefined
  const resources = Object.entries(template?.Resources ?? {})
  if (!template || resources.length === 0)
    invalid('Template format error: At least one Resources member must be defined.')
  if (resources.length > 500)
    invalid(
      `Template format error: Number of resources, ${resources.length}, is greater than maximum allowed, 500`,
    )
  for (const [name, resource] of resources) {
    if (typeof resource?.Type !== 'string')
      invalid(
        `Template format error: [/Resources/${name}] Every Resources object must contain a Type member.`,
      )
  }
  return template
}

/** The other resources that a declaration names. */
export function dependenciesOf(template: Template, declaration: Declaration): string[] {
  const names = new Set([declaration.DependsOn ?? []].flat())
  JSON.stringify(declaration.Properties, (key, value) => {
    const first = String([value].flat()[0])
    if (key === 'Ref' || key === 'Fn::GetAtt') names.add(first.split('.')[0] as string)
    if (key === 'Fn::Sub') for (const [, name] of first.matchAll(/\$\{(\w+)/g)) names.add(name as string)
    return value
  })
  return [...names].filter((name) => Object.hasOwn(template.Resources, name))
}

/** Each resource after those that it depends on. */
export function inOrder(template: Template): string[] {
  const done = new Set<string>()
  const visit = (name: string, path: string[]) => {
    if (path.includes(name)) invalid(`Circular dependency between resources: [${path.join(', ')}]`)
    if (done.has(name)) return
    for (const each of dependenciesOf(template, template.Resources[name] as Declaration))
      visit(each, [...path, name])
    done.add(name)
  }
  for (const name of Object.keys(template.Resources)) visit(name, [])
  return [...done]
}

/** Stands for a value that only executing will tell. */
export const UNKNOWN = '{{changeSet:KNOWN_AFTER_APPLY}}'

/** A parameter, a resource or one of its attributes. */
export type Lookup = (name: string, attribute?: string) => unknown

export function evaluator(template: Template, lookup: Lookup): (value: unknown) => unknown {
  const reference = (text: string) => lookup(...(text.split(/\.(.*)/, 2) as [string, string?]))
  const condition = (name: unknown) => evaluate(template.Conditions?.[String(name)]) === true
  const list = (value: unknown) => [evaluate(value)].flat()
  const functions: Record<string, (...parts: unknown[]) => unknown> = {
    Ref: (name) => lookup(String(name)),
    Condition: condition,
    'Fn::GetAtt': (...parts) => reference(parts.join('.')),
    'Fn::Sub': (text, values) => {
      const own = (evaluate(values) ?? {}) as Properties
      return String(text).replace(/\$\{(!?)([^}]*)\}/g, (_, literal, name) =>
        literal ? `\${${name}}` : String(own[name] ?? reference(name)),
      )
    },
    'Fn::Join': (separator, items) => list(items).join(String(separator)),
    'Fn::Split': (separator, text) => String(evaluate(text)).split(String(separator)),
    'Fn::Select': (index, items) => list(items)[Number(evaluate(index))] ?? UNKNOWN,
    'Fn::FindInMap': (...keys) =>
      list(keys).reduce((map, key) => (map as Properties)?.[String(key)], template.Mappings),
    'Fn::Base64': (text) => Buffer.from(String(evaluate(text))).toString('base64'),
    'Fn::GetAZs': () => ['a', 'b', 'c'].map((zone) => `${lookup('AWS::Region')}${zone}`),
    'Fn::ImportValue': (name) => `imported-${evaluate(name)}`,
    'Fn::If': (name, yes, no) => evaluate(condition(name) ? yes : no),
    'Fn::Equals': (a, b) => String(evaluate(a)) === String(evaluate(b)),
    'Fn::Not': (a) => !evaluate(a),
    'Fn::And': (...all) => all.every(evaluate),
    'Fn::Or': (...all) => all.some(evaluate),
  }
  function evaluate(value: unknown): unknown {
    if (Array.isArray(value)) return value.map(evaluate).filter((item) => item !== undefined)
    if (typeof value !== 'object' || value === null) return value
    const entries = Object.entries(value)
    const [name = '', parts] = entries[0] ?? []
    const isCall = entries.length === 1 && Object.hasOwn(functions, name)
    if (isCall && (name !== 'Condition' || typeof parts === 'string'))
      return functions[name]?.(...[parts].flat())
    return Object.fromEntries(
      entries.map(([key, each]) => [key, evaluate(each)]).filter(([, each]) => each !== undefined),
    )
  }
  return evaluate
}

export function capabilityFor({ Resources }: Template): string | undefined {
  const iam = Object.values(Resources).filter(({ Type }) => /^AWS::(IAM::|Serverless::Function)/.test(Type))
  const named = iam.some((each) =>
    ['RoleName', 'UserName', 'GroupName', 'ManagedPolicyName'].some((name) => each.Properties?.[name]),
  )
  if (named) return 'CAPABILITY_NAMED_IAM'
  return iam.some((each) => !each.Properties?.Role) ? 'CAPABILITY_IAM' : undefined
}
