import { NormalizedSchema } from '@smithy/core/schema'
import type { StaticOperationSchema, StaticStructureSchema } from '@smithy/types'
import type { SimulatedService } from '../service.ts'

export interface Request {
  method: string
  url: URL
  headers: Record<string, string | string[] | undefined>
  body: Buffer
}

export interface Route {
  operation: string
  input: NormalizedSchema
  output: NormalizedSchema
  required: string[]
  status: number
  http?: { method: string; path: RegExp; query: URLSearchParams; weight: number }
}

const OPERATION = 9

const unwrap = (ref: unknown) => (typeof ref === 'function' ? ref() : ref)

function toRoute([, , operation, traits, input, output]: StaticOperationSchema): Route {
  const [method, template, status = 200] = (typeof traits === 'object' && traits.http) || []
  const shape = unwrap(input) as StaticStructureSchema
  const route = {
    operation,
    status,
    input: NormalizedSchema.of(input),
    output: NormalizedSchema.of(output),
    // A shape lists its required members first, and then says how many they are.
    required: Array.isArray(shape) ? shape[4].slice(0, shape[6] ?? 0) : [],
  }
  if (!method || !template) return route
  const [path = '', search] = template.split('?')
  const pattern = path
    .replace(/\/$/, '')
    .replace(/\{(\w+)(\+?)\}/g, (_, name, greedy) => `(?<${name}>${greedy ? '.+' : '[^/]+'})`)
  const query = new URLSearchParams(search)
  const weight = path.replace(/\{.*?\}/g, '').length + 100 * query.size
  return { ...route, http: { method, path: new RegExp(`^${pattern}/?$`), query, weight } }
}

/** Finds the operation of a request from the shapes that an SDK client exports. */
export class Router {
  private readonly routes: Route[]

  constructor(
    private readonly protocol: SimulatedService['protocol'],
    private readonly sdk: Record<string, unknown>,
  ) {
    const operations = Object.values(sdk).filter((each) => Array.isArray(each) && each[0] === OPERATION)
    this.routes = (operations as StaticOperationSchema[]).map(toRoute)
    this.routes.sort((a, b) => (b.http?.weight ?? 0) - (a.http?.weight ?? 0))
  }

  find({ method, url, headers, body }: Request): Route | undefined {
    if (this.protocol.startsWith('rest')) {
      const asked = (key: string, value: string) => (url.searchParams.get(key) ?? undefined) === value
      return this.routes.find(
        ({ http }) =>
          http?.method === method &&
          http.path.test(url.pathname) &&
          [...http.query].every((pair) => asked(...pair)),
      )
    }
    const name =
      this.protocol === 'json'
        ? String(headers['x-amz-target']).split('.').at(-1)
        : new URLSearchParams(body.toString()).get('Action')
    return this.routes.find((route) => route.operation === name)
  }

  /** How the model sends an error: the query protocol has codes of its own. */
  describeError(code: string): { status: number; wireCode: string } {
    const shape = this.sdk[`${code}$`] as StaticStructureSchema | undefined
    const traits = shape ? NormalizedSchema.of(shape).getMergedTraits() : {}
    const [wireCode = code] = this.protocol === 'query' ? ((traits.awsQueryError as string[]) ?? []) : []
    return { status: Number(traits.httpError ?? 400), wireCode }
  }
}
