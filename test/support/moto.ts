import { join } from 'node:path'
import getPort from 'get-port'
import { Daemon } from '../../packages/sandbox/src/kubernetes/daemon.ts'
import { environmentFor } from '../../packages/sandbox/src/sandbox.ts'
import { motoPrograms } from './programs.ts'

/** An AWS that we did not write. */
export async function startMoto() {
  const port = await getPort({ host: '127.0.0.1' })
  const endpoint = `http://127.0.0.1:${port}`
  const server = new Daemon(join(await motoPrograms(), 'moto_server'), [
    '-H',
    '127.0.0.1',
    '-p',
    String(port),
  ])
  await server.until(async () => (await fetch(`${endpoint}/moto-api/`)).ok)
  return {
    config: { endpoint, region: 'us-east-1', credentials: { accessKeyId: 'moto', secretAccessKey: 'moto' } },
    env: environmentFor(endpoint),
    stop: () => server.stop('SIGKILL'),
  }
}
