import { execFile } from 'node:child_process'
import { generateKeyPairSync, randomUUID } from 'node:crypto'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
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
  kubeconfigFor(options: { token?: string; server?: string; namespace?: string }): Promise<string>
  /** Runs kubectl and returns what it prints. Rejects with what it complains of. */
  kubectl(args: string[], input?: string): Promise<string>
  restartApiServer(): Promise<void>
  stop(): Promise<void>
}

export async function startControlPlane({ onInstall }: { onInstall?(): void } = {}): Promise<ControlPlane> {
  const programs = await kubernetesPrograms(onInstall)
  const folder = await mkdtemp(join(tmpdir(), 'evenkeel-'))
  const file = async (name: string, content: string) => {
    await writeFile(join(folder, name), content, { mode: 0o600 })
    return join(folder, name)
  }
  const [etcdPort, peerPort, port] = [
    await getPort(LOOPBACK),
    await getPort(LOOPBACK),
    await getPort(LOOPBACK),
  ]
  const [etcdUrl, peerUrl, url] = [
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`,
    `https://127.0.0.1:${port}`,
  ]
  const adminToken = randomUUID()
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' })
  const key = await file('accounts.key', String(privateKey.export({ type: 'sec1', format: 'pem' })))
  const tokens = await file('tokens.csv', `${adminToken},admin,admin,system:masters\n`)

  const kubeconfigFor: ControlPlane['kubeconfigFor'] = ({
    token = adminToken,
    server = url,
    namespace = 'default',
  }) =>
    file(
      `kubeconfig-${randomUUID()}`,
      JSON.stringify({
        apiVersion: 'v1',
        kind: 'Config',
        'current-context': 'sandbox',
        contexts: [{ name: 'sandbox', context: { cluster: 'sandbox', user: 'sandbox', namespace } }],
        clusters: [
          { name: 'sandbox', cluster: { server, 'certificate-authority': join(folder, 'apiserver.crt') } },
        ],
        users: [{ name: 'sandbox', user: { token } }],
      }),
    )
  const kubeconfig = await kubeconfigFor({})
  const kubectl: ControlPlane['kubectl'] = (args, input) =>
    new Promise((resolve, reject) => {
      const all = ['--kubeconfig', kubeconfig, '--cache-dir', join(folder, 'cache'), ...args]
      const child = execFile(
        join(programs, 'kubectl'),
        all,
        { maxBuffer: 1 << 29 },
        (error, stdout, stderr) =>
          error
            ? reject(new Error(`kubectl ${args.join(' ')}: ${stderr || error.message}`))
            : resolve(stdout),
      )
      // It may have exited without reading, and its status says why.
      child.stdin?.on('error', () => {}).end(input)
    })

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
        'bind-address': '127.0.0.1',
        'advertise-address': '127.0.0.1',
        'secure-port': port,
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
  let apiServer: Daemon | undefined
  const stop = async () => {
    await Promise.all([apiServer?.stop('SIGKILL'), etcd.stop('SIGKILL')])
    await rm(folder, { recursive: true, force: true })
  }
  const restartApiServer = async () => {
    await apiServer?.stop('SIGKILL')
    apiServer = startApiServer()
    await apiServer.until(() =>
      kubectl(['get', '--raw', '/readyz']).then(() => kubectl(['get', 'namespace', 'default'])),
    )
  }
  try {
    await etcd.until(async () => (await fetch(`${etcdUrl}/health`)).ok)
    await restartApiServer()
  } catch (error) {
    await stop()
    throw error
  }
  return { url, programs, kubeconfig, kubeconfigFor, kubectl, restartApiServer, stop }
}

const LOOPBACK = { host: '127.0.0.1' }

const flags = (values: Record<string, unknown>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`)
