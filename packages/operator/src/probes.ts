import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { Registry } from 'prom-client'

/** Serves `/metrics`, `/healthz` and `/readyz` at `HOST:PORT`. */
export async function serveProbes(
  address: string,
  registry: Registry,
  isReady: () => boolean,
): Promise<Server> {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(address) ?? []
  if (!port) {
    throw new Error(`--metrics-address must be HOST:PORT, such as 127.0.0.1:8080 or :8080, not ${address}`)
  }
  const server = createServer(async (request, response) => {
    const [path] = (request.url ?? '').split('?')
    if (path === '/metrics') {
      response.setHeader('content-type', registry.contentType).end(await registry.metrics())
    } else if (path === '/healthz' || (path === '/readyz' && isReady())) {
      response.end('ok\n')
    } else {
      response.writeHead(path === '/readyz' ? 503 : 404).end()
    }
  })
  await once(server.listen(Number(port), host || undefined), 'listening')
  return server
}
