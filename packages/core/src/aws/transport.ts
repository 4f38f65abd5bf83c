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

type Method = (input: object, options: { abortSignal: AbortSignal }) => Promise<unknown>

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
  private readonly inFlight = new Set<AbortController>()
  closed = false

  constructor(private readonly options: TransportOptions) {}

  client<Client>(service: Service<Client>, config: object): Promise<Client> {
    this.handler ??= keepAliveHandler()
    const { clock, endpoint } = this.options
    // The SDK's own retries repeat writes blindly and know nothing of our budgets.
    const made = Promise.all([service.load(), this.handler]).then(
      ([Client, requestHandler]) => new Client({ ...config, endpoint, requestHandler, maxAttempts: 1 }),
    )
    return held(clock, made)
  }

  async send(client: unknown, { service, operation, input, region }: Call): Promise<unknown> {
    if (this.closed) throw new Error('evenkeel has been stopped')
    const { clock, onRequest, requestTimeout = 30 * SECOND } = this.options
    const method = (client as Record<string, Method>)[
      operation.replace(/^./, (c) => c.toLowerCase())
    ] as Method
    const request = new AbortController()
    // Real time, whatever the clock: this guards against the network.
    const deadline = setTimeout(() => request.abort(), requestTimeout)
    this.inFlight.add(request)
    try {
      const output = await held(clock, method.call(client, input, { abortSignal: request.signal }))
      onRequest({ type: 'request', service: service.name, operation, outcome: 'ok' })
      return output
    } catch (thrown) {
      const cause = request.signal.aborted ? new Error(`no answer in ${requestTimeout / SECOND}s`) : thrown
      const error = classify(cause, operation, () => ({
        action: service.action?.(operation) ?? `${service.name}:${operation}`,
        resource: service.resource?.(input as Record<string, unknown>, region) ?? '*',
      }))
      onRequest({ type: 'request', service: service.name, operation, outcome: error.category })
      throw error
    } finally {
      clearTimeout(deadline)
      this.inFlight.delete(request)
    }
  }

  async close(): Promise<void> {
    this.closed = true
    for (const request of this.inFlight) request.abort()
    ;(await this.handler)?.destroy()
  }
}

async function keepAliveHandler() {
  const [{ NodeHttpHandler }, http, https] = await Promise.all([
    import('@smithy/node-http-handler'),
    import('node:http'),
    import('node:https'),
  ])
  // No cap on sockets: the scheduler bounds the work, and a shared cap would let one account block another.
  const pool = { keepAlive: true, maxFreeSockets: 64, timeout: 30 * SECOND }
  return new NodeHttpHandler({ httpAgent: new http.Agent(pool), httpsAgent: new https.Agent(pool) })
}
