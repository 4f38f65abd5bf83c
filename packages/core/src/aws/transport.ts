import { randomUUID } from 'node:crypto'
import type { AssumeRoleCommandInput } from '@aws-sdk/client-sts'
import type { AwsCredentialIdentityProvider } from '@smithy/types'
import { type Clock, held, SECOND } from '../clock.ts'
import { USER_AGENT } from '../version.ts'
import type { ErrorCategory } from './errors.ts'
import type { Handler } from './handler.ts'
import type { Profile } from './profile.ts'
import { isRead, type Service } from './service.ts'
import { sts } from './sts.ts'

export interface RequestEvent {
  type: 'request'
  service: string
  operation: string
  outcome: 'ok' | ErrorCategory
}

export interface TransportOptions {
  clock: Clock
  profile?: string
  credentials?: unknown
  endpoint?: string
  requestTimeout?: number
  /** Nothing but reads is sent, whoever asks. */
  readOnly?: boolean
  onRequest(event: RequestEvent): void
}

/** It needs the SDK, which importing the library must not load. */
export const loadProfile = async (
  options: Pick<TransportOptions, 'profile' | 'credentials'>,
): Promise<Profile> => (await import('./profile.ts')).readProfile(options)

type Method = (input: object) => Promise<unknown>

export interface Call {
  service: Service<unknown>
  /** As AWS spells it: `GetStage`. */
  operation: string
  input: object
  region: string
}

/** Makes SDK clients on one keep-alive pool, and sends single requests with a deadline. */
export class Transport {
  private handler?: Promise<Handler>
  private profile?: Promise<Profile>
  private classifier?: Promise<typeof import('./classify.ts')>
  closed = false
  /** Part of each request's user agent, by which this process knows its own calls in CloudTrail's events. */
  readonly agent = `evenkeel-process/${randomUUID().slice(0, 8)}`

  constructor(private readonly options: TransportOptions) {}

  get requestTimeout(): number {
    return this.options.requestTimeout ?? 30 * SECOND
  }

  client<Client>(service: Service<Client>, config: object): Promise<Client> {
    const made = Promise.all([service.load(), this.settings()]).then(
      ([Client, settings]) => new Client({ ...config, ...settings }),
    )
    return held(this.options.clock, made)
  }

  send(client: unknown, call: Call): Promise<unknown> {
    if (this.options.readOnly && !isRead(call.operation)) {
      return Promise.reject(new Error(`${call.operation} is a write, and this process only observes`))
    }
    const name = call.operation.replace(/^./, (first) => first.toLowerCase())
    const method = (client as Record<string, Method>)[name] as Method
    return this.request(call, () => method.call(client, call.input))
  }

  /** A role's credentials, from the SDK's own role assumer. */
  assumeRole(source: AwsCredentialIdentityProvider, input: AssumeRoleCommandInput, region: string) {
    return this.request({ service: sts, operation: 'AssumeRole', input, region }, async () => {
      const { getDefaultRoleAssumer } = await import('./sdk/sts.ts')
      // An assumer keeps its first source credentials, which may have been rotated since.
      return getDefaultRoleAssumer({ region, ...(await this.settings()) })(await source(), input)
    })
  }

  private async settings() {
    const { endpoint } = this.options
    this.profile ??= loadProfile(this.options)
    const { caBundle, endpoints, identity } = await this.profile
    if (this.closed) throw new Error('evenkeel has been stopped')
    this.handler ??= import('./handler.ts').then(({ Handler }) => new Handler(this.requestTimeout, caBundle))
    const requestHandler = await this.handler
    return {
      ...identity,
      ...endpoints,
      endpoint: endpoint ?? endpoints.endpoint,
      requestHandler,
      // For the credential chain, whose SSO clients inherit no handler. The metadata endpoints take none.
      clientConfig: { requestHandler, ...endpoints },
      // The SDK's own retries repeat writes blindly and know nothing of our budgets.
      maxAttempts: 1,
      customUserAgent: [[USER_AGENT], [this.agent]] as [string][],
      cacheMiddleware: true,
      cacheEndpoints: true,
    }
  }

  /** Reports how a request ended, and classifies its error. */
  private async request<T>({ service, operation, input, region }: Call, send: () => Promise<T>): Promise<T> {
    if (this.closed) throw new Error('evenkeel has been stopped')
    const { clock, onRequest } = this.options
    try {
      const output = await held(clock, send())
      onRequest({ type: 'request', service: service.name, operation, outcome: 'ok' })
      return output
    } catch (thrown) {
      // It needs the SDK, which importing the library must not load.
      this.classifier ??= import('./classify.ts')
      const { classify } = await held(clock, this.classifier)
      const error = classify(thrown, operation, () => ({
        action: service.action?.(operation) ?? `${service.name}:${operation}`,
        resource: service.resource?.(input as Record<string, unknown>, region) ?? '*',
      }))
      onRequest({ type: 'request', service: service.name, operation, outcome: error.category })
      throw error
    }
  }

  async close(): Promise<void> {
    this.closed = true
    const handler = await this.handler
    handler?.destroy()
  }
}
