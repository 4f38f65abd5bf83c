import { execFile } from 'node:child_process'
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { get } from 'node:https'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import getPort from 'get-port'
import { Daemon } from './daemon.ts'
import { kubernetesPrograms } from './programs.ts'

/** A real etcd and kube-apiserver on loopback. There are no nodes and no controllers. */
export interface ControlPlane {
  url: string
  /** The folder with kubectl and the servers. */
  programs: string
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string
  /** Writes another kubeconfig, for another user or by way of a proxy, and returns its path. */
  kubeconfigFor(options: { token?: string; server?: string }): Promise<string>
  /** Runs kubectl and returns what it prints. Rejects with what it complains of. */
  kubectl(args: string[], input?: string): Promise<string>
  /** Applies a file or folder of CRDs, and waits until they are served. */
  installCrds(path: string): Promise<void>
  /** It stays down until `meanwhile` has finished. */
  restartApiServer(meanwhile?: () => Promise<unknown>): Promise<void>
  stop(): Promise<void>
}

const LOOPBACK = '127.0.0.1'
const LARGEST_OUTPUT = 512 * 1024 * 1024

const freeUrl = async (scheme: string) => `${scheme}://${LOOPBACK}:${await getPort({ host: LOOPBACK })}`

const flags = (values: Record<string, unknown>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`)

/** `onInstall` is called before the programs are fetched, which happens once for each user. */
export async function startControlPlane({ onInstall }: { onInstall?(): void } = {}): Promise<ControlPlane> {
  const programs = await kubernetesPrograms(onInstall)
  const folder = await mkdtemp(join(tmpdir(), 'evenkeel-'))
  const file = async (name: string, content: string) => {
    await writeFile(join(folder, name), content, { mode: 0o600 })
    return join(folder, name)
  }
  const etcdUrl = await freeUrl('http')
  const peerUrl = await freeUrl('http')
  const url = await freeUrl('https')
  const adminToken = randomUUID()
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const key = await file('accounts.key', String(privateKey.export({ type: 'sec1', format: 'pem' })))
  const tokens = await file('tokens.csv', `${adminToken},admin,admin,system:masters\n`)

  const kubeconfigFor: ControlPlane['kubeconfigFor'] = ({ token = adminToken, server = url }) =>
    file(
      `kubeconfig-${randomUUID()}`,
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': 'sandbox',
        contexts: [
          { name: 'sandbox', context: { cluster: 'sandbox', user: 'sandbox', namespace: 'default' } },
        ],
        clusters: [
          { name: 'sandbox', cluster: { server, 'certificate-authority': join(folder, 'apiserver.crt') } },
        ],
        users: [{ name: 'sandbox', user: { token } }],
      }),
    )
  const kubeconfig = await kubeconfigFor({})
  const kubectl: ControlPlane['kubectl'] = async (args, input) => {
    const all = ['--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'cache'), ...args]
    const running = promisify(execFile)(join(programs, 'kubectl'), all, { maxBuffer: LARGEST_OUTPUT })
    // It may have exited without reading, and its status says why.
    running.child.stdin?.on('error', () => {}).end(input)
    const { stdout } = await running.catch((error) => {
      throw new Error(`kubectl ${args.join(' ')}: ${error.stderr || error.message}`)
    })
    return stdout
  }

  const etcd = new Daemon(
    join(programs, 'etcd'),
    flags({
      'data-dir': join(folder, 'etcd'),
      'listen-client-urls': etcdUrl,
      'advertise-client-urls': etcdUrl,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'unsafe-no-fsync': true,
    }),
  )
  const startApiServer = () =>
    new Daemon(
      join(programs, 'kube-apiserver'),
      flags({
        'etcd-servers': etcdUrl,
        'bind-address': LOOPBACK,
        'advertise-address': LOOPBACK,
        'secure-port': new URL(url).port,
        'cert-dir': folder,
        'token-auth-file': tokens,
        'authorization-mode': 'RBAC',
        'service-account-issuer': url,
        'service-account-key-file': key,
        'service-account-signing-key-file': key,
        'service-cluster-ip-range': '10.0.0.0/24',
        'endpoint-reconciler-type': 'none',
        'disable-admission-plugins': 'ServiceAccount',
      }),
    )
  /** Asked directly, because a kubectl for each look would slow the start that it waits for. */
  const serves = async (path: string) => {
    const ca = await readFile(join(folder, 'apiserver.crt'))
    const request = get(url + path, { ca, agent: false, headers: { authorization: `Bearer ${adminToken}` } })
    const [response] = await once(request, 'response')
    return response.resume().statusCode === 200
  }
  let apiServer: Daemon | undefined
  const stop = async () => {
    await Promise.all([apiServer?.stop('SIGKILL'), etcd.stop('SIGKILL')])
    await rm(folder, { recursive: true, force: true })
  }
  const restartApiServer = async (meanwhile?: () => Promise<unknown>) => {
    await apiServer?.stop('SIGKILL')
    try {
      await meanwhile?.()
    } finally {
      apiServer = startApiServer()
      await apiServer.until(async () => (await serves('/readyz')) && serves('/api/v1/namespaces/default'))
    }
  }
  const installCrds = async (path: string) => {
    await kubectl(['apply', '-f', path])
    // `kubectl wait` fails, and does not wait, while a new CRD's conditions are still null.
    await apiServer?.until(() => kubectl(['wait', '--for=condition=Established', '-f', path]))
  }
  try {
    await etcd.until(async () => (await fetch(`${etcdUrl}/health`)).ok)
    await restartApiServer()
  } catch (error) {
    await stop()
    throw error
  }
  return { url, programs, kubeconfig, kubeconfigFor, kubectl, installCrds, restartApiServer, stop }
}
