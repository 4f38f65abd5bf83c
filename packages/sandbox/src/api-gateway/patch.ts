import type { PatchOperation } from '@aws-sdk/client-api-gateway'
import { badRequest } from './checks.ts'

const NUMBERS = /^(timeoutInMillis|minimumCompressionSize|authorizerResultTtlInSeconds)$/
const BOOLEANS =
  /^(apiKeyRequired|disableExecuteApiEndpoint|validateRequest\w+|insecureSkipVerification|tracingEnabled|cacheClusterEnabled)$/
const LISTS = /^(binaryMediaTypes|authorizationScopes|cacheKeyParameters|providerARNs|types|vpcEndpointIds)$/

const unescapePointer = (part: string) => part.replaceAll('~1', '/').replaceAll('~0', '~')

type Members = Record<string, unknown>

/**
 * REST's updates: values are always text, and a list is addressed by its items.
 * `flags` names the member, if any, that is a map of booleans.
 */
export function patch<T extends object>(target: T, operations: PatchOperation[] = [], flags?: string): T {
  const patched = structuredClone(target)
  for (const operation of operations) patchOnce(patched as Members, operation, flags)
  return Object.assign(target, patched)
}

function patchOnce(target: Members, { op, path = '', value }: PatchOperation, flags?: string): void {
  if (op !== 'add' && op !== 'replace' && op !== 'remove') badRequest(`Invalid patch operation ${op}`)
  const parts = path.split('/').slice(1).map(unescapePointer)
  if (parts.includes('__proto__')) badRequest(`Invalid patch path ${path}`)
  let parent = target
  while (parts.length > 1 && !LISTS.test(parts[0] as string)) {
    const name = parts.shift() as string
    if (!Object.hasOwn(parent, name) || parent[name] === undefined) parent[name] = {}
    parent = parent[name] as Members
  }
  const [name = '', item = value] = parts
  if (LISTS.test(name)) {
    const others = ((parent[name] ?? []) as string[]).filter(
      (each, index) => each !== item && String(index) !== item,
    )
    parent[name] = op === 'remove' ? others : [...others, op === 'add' ? item : value]
  } else if (op === 'remove' || value === undefined) parent[name] = undefined
  else parent[name] = typed(name, value, flags !== undefined && parent === target[flags])
}

function typed(name: string, value: string, isFlag: boolean): unknown {
  if (NUMBERS.test(name)) return value === '' ? undefined : Number(value)
  return isFlag || BOOLEANS.test(name) ? value === 'true' : value
}
