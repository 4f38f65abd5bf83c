import http from 'node:http'
import https from 'node:https'
import { NodeHttpHandler } from '@smithy/node-http-handler'
import { SECOND } from '../clock.ts'

/**
 * Keep-alive, and a deadline that covers the response's body too. It is set here and not with each call,
 * because the SDK rebuilds its whole middleware stack for a call that has options.
 */
export class Handler extends NodeHttpHandler {
  private readonly inFlight = new Set<AbortController>()
  private destroyed = false

  constructor(private readonly timeout: number) {
    // No cap on sockets, which would let one account block another. Each has its own limit on calls.
    const pool = { keepAlive: true, timeout: 30 * SECOND }
    super({ httpAgent: new http.Agent(pool), httpsAgent: new https.Agent(pool) })
  }

  override async handle(request: Parameters<NodeHttpHandler['handle']>[0]) {
    if (this.destroyed) throw new Error('evenkeel has been stopped')
    const abort = new AbortController()
    // Real time, whatever the clock: this guards against the network.
    const deadline = setTimeout(
      () => abort.abort(new Error(`no answer in ${this.timeout / SECOND}s`)),
      this.timeout,
    )
    const done = () => {
      clearTimeout(deadline)
      this.inFlight.delete(abort)
    }
    this.inFlight.add(abort)
    try {
      const handled = await super.handle(request, { abortSignal: abort.signal })
      handled.response.body.once('close', done)
      return handled
    } catch (error) {
      done()
      throw abort.signal.reason ?? error
    }
  }

  override destroy(): void {
    this.destroyed = true
    for (const abort of this.inFlight) abort.abort()
    super.destroy()
  }
}
