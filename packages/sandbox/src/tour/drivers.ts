import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Reconciler, type Resource, type Status } from '@evenkeel/core'
import getPort from 'get-port'
import { parseAllDocuments } from 'yaml'
import { type ControlPlane, startControlPlane } from '../kubernetes/control-plane.ts'
import { Daemon } from '../kubernetes/daemon.ts'
import type { Sandbox } from '../sandbox.ts'
import { SPEED } from './story.ts'

/** How the tour's objects reach evenkeel. */
export interface Driver {
  apply(file: string, text: string): Promise<void>
  delete(file: string, text: string): Promise<void>
  /** An object by `Kind/name`. */
  read(name: string): Promise<{ generation: number; status?: Status }>
  summarise(): Promise<void>
  stop(): Promise<void>
}

/** A control plane with the CRDs in it. */
export async function startCluster(root: string, say: (text: string) => void): Promise<ControlPlane> {
  const plane = await startControlPlane({
    onInstall: () => say('Installing etcd, kube-apiserver and kubectl from conda-forge, once.'),
  })
  await plane.kubectl(['apply', '-f', join(root, 'crds')])
  await plane.kubectl(['wait', '--for=condition=Established', 'crd', '--all'])
  return plane
}

const indented = (text: string) => text.trimEnd().replace(/^(?=.)/gm, '  ')

export async function throughKubernetes(sandbox: Sandbox, root: string, command: string): Promise<Driver> {
  const plane = await startCluster(root, console.log)
  const address = `127.0.0.1:${await getPort({ host: '127.0.0.1' })}`
  const flags = ['--installation', 'tour', '--metrics-address', address, '--quota-scale', String(SPEED)]
  const operator = new Daemon(process.execPath, [command, 'operator', ...flags], {
    ...sandbox.env,
    KUBECONFIG: plane.kubeconfig,
  })
  await operator.until(async () => (await fetch(`http://${address}/readyz`)).ok)
  console.log('A real etcd and kube-apiserver are running, and so is the operator.')

  const kubectl = (verb: string) => async (file: string, text: string) => {
    console.log(`$ kubectl ${verb} -f examples/${file}`)
    await plane.kubectl([verb, '-f', '-', ...(verb === 'delete' ? ['--timeout=90s'] : [])], text)
  }
  return {
    apply: kubectl('apply'),
    delete: kubectl('delete'),
    async read(name) {
      const { metadata, status } = JSON.parse(await plane.kubectl(['get', name, '-o', 'json']))
      return { generation: metadata.generation, status }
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
      await operator.stop()
      await plane.stop()
    },
  }
}

export function throughLibrary(sandbox: Sandbox): Driver {
  let requests = 0
  const reconciler = new Reconciler({
    ...sandbox.config,
    installation: 'tour',
    quotaScale: SPEED,
    onEvent: (event) => void (event.type === 'request' && requests++),
  })
  const objectsIn = (text: string): Resource[] => parseAllDocuments(text).flatMap((each) => each.toJS() ?? [])
  return {
    async apply(file, text) {
      console.log(`> reconciler.set(examples/${file})`)
      for (const object of objectsIn(text)) reconciler.set(object)
    },
    async delete(file, text) {
      console.log(`> reconciler.delete(examples/${file})`)
      const objects = objectsIn(text)
      for (const object of objects) reconciler.delete(object)
      for (
        const deadline = Date.now() + 90_000;
        objects.some((each) => reconciler.status(each));
        await sleep(100)
      ) {
        if (Date.now() > deadline) throw new Error(`The objects of examples/${file} were not deleted.`)
      }
    },
    async read(name) {
      const [kind, objectName] = name.split('/')
      const object = { kind, metadata: { name: objectName } } as Resource
      const status = reconciler.report(object) && reconciler.status(object)
      return { generation: status?.observedGeneration ?? 0, status }
    },
    summarise: async () => console.log(`\nAll of that took ${requests} simulated AWS calls.`),
    stop: () => reconciler.stop(),
  }
}
