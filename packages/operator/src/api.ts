import { once } from 'node:events'
import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { Agents, trustedAuthorities } from '@evenkeel/core/agents'
import { API_VERSION, pluralOf, SECOND, USER_AGENT } from '@evenkeel/core/hosting'
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js'
import { LRUCache } from 'lru-cache'
import pLimit from 'p-limit'
import { type ClusterChoice, loadKubeConfig } from './kubeconfig.ts'

export interface KubeObject {
  metadata: {
    name: string
    namespace?: string
    uid: string
    resourceVersion: string
    generation?: number
    deletionTimestamp?: string
    finalizers?: string[]
    labels?: Record<string, string>
    annotations?: Record<string, string>
  }
  spec?: Record<string, unknown>
  status?: Record<string, unknown>
  data?: Record<string, string>
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(`Kubernetes: ${message}`)
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof ApiError && statuses.includes(error.status)

/** The path of one of our collections, in a namespace or across all of them. */
export const collectionPath = (kind: string, namespace?: string): string =>
  `/apis/${API_VERSION}${namespace ? `/namespaces/${namespace}` : ''}/${pluralOf(kind)}`

interface Sending {
  body?: unknown
  timeout?: number
  signal?: AbortSignal
  /** Never queues behind other requests: for watches and the Lease. */
  express?: boolean
  /** Runs once the request's turn has come, and throws to forbid it. */
  guard?(): void
  /** A PATCH is a merge patch, and not a JSON patch. */
  merge?: boolean
  /** The answer holds nothing but the object's `metadata`. */
  metadataOnly?: boolean
}

const REQUEST_TIMEOUT = 15 * SECOND
/** A few connections carry any load, and each TLS handshake costs more than ten requests. */
const CONNECTIONS = 12

/**
 * Raw JSON to the API server. The official client supplies configuration and credentials. Its typed APIs
 * are not used: they drop fields of custom resources, open a connection for each call and have no deadlines.
 */
export class KubeApi {
  private readonly config: KubeConfig
  private readonly shared = new Agents({ ownTls: true, maxSockets: CONNECTIONS })
  /** A deadline starts with its request's turn. If it counted a long queue, each would be cut off just as it was sent. */
  private readonly inTurn = pLimit(CONNECTIONS)
  private readonly express = new Agents({ ownTls: true })
  /** Read again every few seconds, because tokens rotate. */
  private readonly credentials = new LRUCache<'current', https.RequestOptions>({
    max: 1,
    ttl: 5 * SECOND,
    fetchMethod: async () => {
      const options: https.RequestOptions = { headers: {} }
      await this.config.applyToHTTPSOptions(options)
      // A cluster that names its authority is trusted by no other.
      return { ...options, ca: options.ca ?? trustedAuthorities() }
    },
  })

  constructor(choice: ClusterChoice = {}) {
    this.config = loadKubeConfig(choice)
  }

  /** Whether any configuration names a cluster. */
  get configured(): boolean {
    return !!this.config.getCurrentCluster()
  }

  /** The namespace of the pod, or of the kubeconfig's context. */
  get namespace(): string {
    return this.config.getContextObject(this.config.getCurrentContext())?.namespace?.trim() || 'default'
  }

  request<T = KubeObject>(method: string, path: string, sending: Sending = {}): Promise<T> {
    const send = async () => {
      sending.guard?.()
      const { response, done } = await this.open(method, path, sending)
      try {
        return JSON.parse(await text(response))
      } finally {
        done()
      }
    }
    return sending.express ? send() : this.inTurn(send)
  }

  /** An object, or `undefined` where there is none. */
  async find<T = KubeObject>(path: string, sending?: Sending): Promise<T | undefined> {
    try {
      return await this.request<T>('GET', path, sending)
    } catch (error) {
      if (hasStatus(error, 404)) return undefined
      throw error
    }
  }

  async *lines(path: string, sending: Sending): AsyncGenerator<string> {
    const { response, done } = await this.open('GET', path, { ...sending, express: true })
    try {
      yield* createInterface({ input: response })
    } finally {
      done()
      response.destroy()
    }
  }

  close(): void {
    this.shared.destroy()
    this.express.destroy()
  }

  private async open(
    method: string,
    path: string,
    { body, timeout = REQUEST_TIMEOUT, signal, express, merge, metadataOnly }: Sending,
  ) {
    const cluster = this.config.getCurrentCluster()
    if (!cluster) throw new Error('There is no cluster to connect to. Set KUBECONFIG.')
    const options = await this.credentials.forceFetch('current')
    const pool = express ? this.express : this.shared
    const url = new URL(cluster.server.replace(/\/$/, '') + path)
    const type =
      method === 'PATCH' ? `application/${merge ? 'merge' : 'json'}-patch+json` : 'application/json'
    const request = (url.protocol === 'https:' ? https : http).request(url, {
      ...options,
      method,
      signal,
      agent: cluster.proxyUrl ? options.agent : await pool.for(url),
      headers: {
        ...options.headers,
        accept: `application/json${metadataOnly ? ';as=PartialObjectMetadata;g=meta.k8s.io;v=v1' : ''}`,
        'content-type': type,
        'user-agent': USER_AGENT,
      },
    })
    let stream: { destroy(error: Error): void } = request
    const deadline = setTimeout(() => {
      // Whatever swallowed this connection has the idle ones too.
      this.shared.closeIdle()
      this.express.closeIdle()
      stream.destroy(new Error(`Kubernetes: no answer in ${timeout / SECOND}s`))
    }, timeout)
    const done = () => clearTimeout(deadline)
    // Once there is a response, a broken connection shows as an error of its stream.
    request.on('error', () => {}).end(body === undefined ? undefined : JSON.stringify(body))
    try {
      const [response] = (await once(request, 'response')) as [IncomingMessage]
      stream = response
      const { statusCode = 500, headers } = response
      if (statusCode < 300) return { response, done }
      const answer = await text(response)
      throw new ApiError(
        statusCode,
        headers['content-type']?.includes('json') ? JSON.parse(answer).message : answer.trim(),
      )
    } catch (error) {
      done()
      throw error
    }
  }
}
