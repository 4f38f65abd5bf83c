import { type Clock, held, SECOND } from '../clock.ts'
import { classify, type ErrorCategory } from './errors.ts'
import type { Service } from './service.ts'

export interface RequestEvent {
  type: 'request'
  service: string
  operation: string
  outcome: 'ok' | ErrorCategory
}

export interface TransportOptions {
  clock: Clock
  endpoint?: string
  requestTimeout?: number
  onRequest(event: RequestEvent): void
}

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
  private handler?: Promise<{ destroy(): void }>
  closed = false

  constructor(private readonly options: TransportOptions) {}

  client<Client>(service: Service<Client>, config: object): Promise<Client> {
    const { clock, endpoint, requestTimeout = 30 * SECOND } = this.options
    this.handler ??= import('./handler.ts').then(({ Handler }) => new Handler(requestTimeout))
    // The SDK's own retries repeat writes blindly and know nothing of our budgets.
    const made = Promise.all([service.load(), this.handler]).then(
      ([Client, requestHandler]) =>
        new Client({
          ...config,
          endpoint,
          requestHandler,
          maxAttempts: 1,
          cacheMiddleware: true,
        }),
    )
    return held(clock, made)
  }

  async send(client: unknown, { service, operation, input, region }: Call): Promise<unknown> {
    if (this.closed) throw new Error('evenkeel has been stopped')
    const { clock, onRequest } = this.options
    const name = operation.replace(/^./, (first) => first.toLowerCase())
    const method = (client as Record<string, Method>)[name] as Method
    try {
      const output = await held(clock, method.call(client, input))
      onRequest({ type: 'request', service: service.name, operation, outcome: 'ok' })
      return output
    } catch (thrown) {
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
