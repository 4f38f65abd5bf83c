import { Fault, fail, type Quota } from '../service.ts'

export const badRequest = (message: string): never => fail('BadRequestException', message)
export const conflict = (message: string): never => fail('ConflictException', message)
export const notFound = (what: string, detail = ''): never =>
  fail('NotFoundException', `Invalid ${what} identifier specified${detail}`)

export const STAGES_IN_THE_WAY = 'Active stages pointing to this deployment must be moved or deleted'

/** The parts of an API of one sort, by id. */
export class Table<Item> {
  private readonly items = new Map<string, Item>()

  constructor(private readonly noun: string) {}

  all(): Item[] {
    return [...this.items.keys()].sort().map((id) => this.items.get(id) as Item)
  }

  has(id: string): boolean {
    return this.items.has(id)
  }

  get(id: string, detail?: string): Item {
    return this.items.get(id) ?? notFound(this.noun, detail)
  }

  put(id: string, item: Item): Item {
    this.items.set(id, item)
    return item
  }

  delete(id: string): undefined {
    if (!this.items.delete(id)) notFound(this.noun)
  }
}

const EVERYTHING: Quota = { name: 'apigateway', perSecond: 10, burst: 40 }
const NARROWER: Record<string, Quota[]> = {
  CreateDeployment: [{ name: 'apigateway deployments', perSecond: 0.2, burst: 1 }],
  GetResources: [{ name: 'apigateway resources', perSecond: 2.5, burst: 5 }],
}

/** Both generations sign under one name. Here they share their quotas too, which is the harsher reading. */
export const gatewayService = {
  signingName: 'apigateway',
  protocol: 'rest-json' as const,
  quotas: (operation: string) => [EVERYTHING, ...(NARROWER[operation] ?? [])],
  throttled: () => new Fault('TooManyRequestsException', 'Too Many Requests', 429),
  action: (_: string, method: string) => `apigateway:${method}`,
}

type Tags = Record<string, string>

export function withTags(current: Tags | undefined, added: Tags | undefined): Tags {
  const tags = { ...current, ...added }
  if (Object.keys(tags).length > 50) badRequest('A resource may have at most 50 tags')
  for (const [key, value] of Object.entries(tags)) {
    const fits = key.length <= 128 && value.length <= 256 && /^[\p{L}\p{N} _.:/=+@-]*$/u.test(key + value)
    if (!fits) badRequest(`Invalid tag ${key}`)
  }
  return tags
}

export const without = <Value>(map: Record<string, Value> | undefined, keys: string[]) =>
  Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)))

export function checkVariables(variables: Tags | undefined): void {
  for (const [name, value] of Object.entries(variables ?? {})) {
    if (!/^[A-Za-z0-9\-._~:/?#&=, ]*$/.test(value))
      badRequest(`Invalid stage variable value for ${name}: ${value}`)
  }
}

/** The API and, if it names one, the stage in an ARN. */
export function parseArn(arn: string): [apiId: string, stage?: string] {
  const [, apiId, stage] = /::\/(?:restapis|apis)\/([^/]+)(?:\/stages\/(.+))?$/.exec(arn) ?? []
  return apiId ? [apiId, stage] : badRequest(`Invalid ARN ${arn}`)
}
