import type { Parameter } from '@aws-sdk/client-cloudformation'
import type { Place } from '../place.ts'
import type { Resource } from './provider.ts'
import {
  type Declaration,
  dependenciesOf,
  evaluator,
  inOrder,
  invalid,
  type Lookup,
  type Properties,
  parseTemplate,
  type Template,
} from './template.ts'

/** What a stack is told to be. */
export interface Definition {
  text: string
  template: Template
  parameters: Record<string, string>
  tags: Record<string, string>
}

export function define(
  text: string,
  given: Parameter[],
  tags: Definition['tags'],
  previous?: Definition,
): Definition {
  const template = parseTemplate(text)
  inOrder(template)
  const declared = template.Parameters ?? {}
  const unknown = given.map((each) => each.ParameterKey ?? '').filter((key) => !(key in declared))
  if (unknown.length > 0) invalid(`Parameters: [${unknown.join(', ')}] do not exist in the template`)

  const parameters: Definition['parameters'] = {}
  for (const [key, { Default, AllowedValues, Type }] of Object.entries(declared)) {
    const { UsePreviousValue, ParameterValue } = given.find((each) => each.ParameterKey === key) ?? {}
    const value = UsePreviousValue ? previous?.parameters[key] : (ParameterValue ?? Default)
    if (UsePreviousValue && value === undefined)
      invalid(
        `Invalid input for parameter key ${key}. Cannot specify usePreviousValue as true for a parameter key not in the previous template`,
      )
    if (value === undefined) invalid(`Parameters: [${key}] must have values`)
    if (AllowedValues?.every((each) => String(each) !== String(value)))
      invalid(`Parameter '${key}' must be one of AllowedValues`)
    if (Type === 'Number' && Number.isNaN(Number(value))) invalid(`Parameter '${key}' must be a number.`)
    parameters[key] = String(value)
  }
  return { text, template, parameters, tags }
}

export const parametersIn = ({ Parameters }: Properties): Parameter[] =>
  Object.entries(Parameters ?? {}).map(([ParameterKey, value]) => ({
    ParameterKey,
    ParameterValue: String(value),
  }))

export const isNoEcho = (template: Template, key: string): boolean =>
  String(template.Parameters?.[key]?.NoEcho) === 'true'

export const describeParameters = ({ template, parameters }: Definition): Parameter[] =>
  Object.entries(parameters).map(([key, value]) => ({
    ParameterKey: key,
    ParameterValue: isNoEcho(template, key) ? '****' : value,
  }))

export type Wanted = Pick<
  Resource,
  'logicalId' | 'type' | 'properties' | 'metadata' | 'needs' | 'deletionPolicy' | 'updateReplacePolicy'
>

/** A definition's resources and outputs, given a way to look up the resources that they refer to. */
export function interpret(
  { template, parameters }: Definition,
  stack: { place: Place; id: string; name: string },
  ofResource: Lookup,
) {
  const pseudo: Properties = {
    'AWS::AccountId': stack.place.account,
    'AWS::Region': stack.place.region,
    'AWS::Partition': 'aws',
    'AWS::URLSuffix': 'amazonaws.com',
    'AWS::StackId': stack.id,
    'AWS::StackName': stack.name,
  }
  const evaluate = evaluator(template, (name, attribute) => {
    if (name.startsWith('AWS::')) return pseudo[name]
    const isList = /List/.test(template.Parameters?.[name]?.Type ?? '')
    if (name in parameters) return isList ? parameters[name]?.split(',') : parameters[name]
    // A transform makes resources that the template does not list.
    if (name in template.Resources || template.Transform) return ofResource(name, attribute)
    return invalid(
      `Template format error: Unresolved resource dependencies [${name}] in the Resources block of the template`,
    )
  })
  const holds = ({ Condition }: { Condition?: string }) => !Condition || evaluate({ Condition })
  const declaration = (name: string) => template.Resources[name] as Declaration
  const names = inOrder(template).filter((name) => holds(declaration(name)))
  const needs = new Map(names.map((name) => [name, dependenciesOf(template, declaration(name))]))
  return {
    needs,
    resource(logicalId: string): Wanted {
      const { Type, Properties = {}, Metadata, DeletionPolicy, UpdateReplacePolicy } = declaration(logicalId)
      return {
        logicalId,
        type: Type,
        properties: evaluate(Properties ?? {}) as Properties,
        metadata: Metadata,
        needs: needs.get(logicalId) ?? [],
        deletionPolicy: evaluate(DeletionPolicy) as string | undefined,
        updateReplacePolicy: evaluate(UpdateReplacePolicy) as string | undefined,
      }
    },
    outputs: (): Record<string, string> =>
      Object.fromEntries(
        Object.entries(template.Outputs ?? {})
          .filter(([, output]) => holds(output))
          .map(([key, output]) => [key, String(evaluate(output.Value))]),
      ),
  }
}

export const changedProperties = (a: Properties, b: Properties): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => JSON.stringify(a[key]) !== JSON.stringify(b[key]))
