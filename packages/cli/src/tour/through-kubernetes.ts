import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { KubeApi } from '@evenkeel/operator/api'
import type { Sandbox } from '@evenkeel/sandbox'
import { Daemon, startCluster } from '@evenkeel/sandbox/harness'
import getPort from 'get-port'
import { fromKube, pathOf } from '../cluster-target.ts'
import { type Driver, PATIENCE } from './driver.ts'
import { SPEED } from './story.ts'

const indented = (text: string) => text.trimEnd().replace(/^(?=.)/gm, '  ')

export async function throughKubernetes(sandbox: Sandbox, root: string, command: string): Promise<Driver> {
  const plane = await startCluster(root, console.log)
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`
  const flags = [
    '--installation',
    'tour',
    '--metrics-address',
    address,
    '--quota-scale',
    String(SPEED),
    '--deletion-grace',
    '0s',
  ]
  const operator = new Daemon(process.execPath, [command, 'operator', ...flags], {
    ...sandbox.env,
    KUBECONFIG: plane.kubeconfig,
  })
  try {
    await operator.until(async () => (await fetch(`http://${address}/readyz`)).ok)
  } catch (error) {
    await plane.stop()
    throw error
  }
  console.log('A real etcd and kube-apiserver are running, and so is the operator.')

  const api = new KubeApi({ kubeconfig: plane.kubeconfig })
  const kubectl =
    (verb: string, ...options: string[]) =>
    async (file: string, text: string) => {
      console.log(`$ kubectl ${verb} -f examples/${file}`)
      await plane.kubectl([verb, '-f', '-', ...options], text)
    }
  return {
    apply: kubectl('apply'),
    delete: kubectl('delete', `--timeout=${PATIENCE}ms`),
    async steer(verb, name) {
      const args = [verb, name.toLowerCase()]
      console.log(`$ evenkeel ${args.join(' ')}`)
      const run = promisify(execFile)
      const { stdout } = await run(process.execPath, [command, ...args, '--kubeconfig', plane.kubeconfig], {
        timeout: PATIENCE,
      })
      // Its advice on what to type next is for a cluster that outlasts the tour.
      console.log(indented(stdout.split('\n')[0] as string))
    },
    async read(object) {
      const [kind = '', name = ''] = object.split('/')
      const found = await api.request('GET', pathOf({ kind, namespace: api.namespace, name }))
      return { generation: found.metadata.generation ?? 1, status: fromKube(kind, found).status }
    },
    async summarise() {
      console.log(`\n$ kubectl get evenkeel\n${indented(await plane.kubectl(['get', 'evenkeel']))}`)
      const metrics = (await (await fetch(`http://${address}/metrics`)).text()).split('\n')
      const telling = metrics.filter((line) =>
        /^evenkeel_(objects|releases_total|drift|pending_deletions).* [1-9]/.test(line),
      )
      console.log(`\n$ curl ${address}/metrics\n${indented(telling.join('\n'))}`)
    },
    async stop() {
      api.close()
      await operator.stop()
      await plane.stop()
    },
  }
}
