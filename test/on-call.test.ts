import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest'
import { stringify } from 'yaml'
import { createApi } from './scenes/api-deployment/apis.ts'
import { setScene, web } from './scenes/ecs-service/services.ts'
import { argoAction, argoActions, argoHealth } from './support/argocd.ts'
import { eventually, openCluster } from './support/cluster.ts'
import { ROOT } from './support/command.ts'
import { advised, openShell } from './support/shell.ts'

// The commands of the person on call, through a real cluster. `on-call-files.test.ts` has those with -f.

let cluster
let startOperator
beforeAll(async () => {
  cluster = await openCluster()
  await cluster.createNamespace('shop')
  startOperator = await cluster.install({ installation: 'prod', allowNamespaces: ['shop', 'default'] })
})
afterEach(() => cluster.stopOperators('SIGTERM'))
afterAll(() => cluster.close())

const shellWith = (files) =>
  openShell({ ...cluster.world.env, KUBECONFIG: cluster.plane.kubeconfig }, files, cluster.plane.programs)

const inShop = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, namespace: 'shop', annotations },
})

const MANUAL_STEPS = { steps: [10, 50].map((percent) => ({ percent, pause: 'manual' })) }

const atStep = (percent) => (status) =>
  status.release?.percent === percent && status.release.waitsFor === 'step'

/** A stage that is Ready, and whose object notices an edit of its API within a second. */
async function serveStage(name, spec = {}, annotations = undefined) {
  const api = await createApi(cluster.world)
  const quick = { quietPeriod: '0s', interval: '1s' }
  const object = inShop(api.object({ ...quick, ...spec }, name), annotations)
  await cluster.apply(inShop(api.object(quick, name)))
  await cluster.until(object, 'Ready')
  await cluster.apply(object)
  await cluster.until(object, 'Ready')
  return { api, object, share: () => api.stage().canarySettings?.percentTraffic }
}

test('every command of the runbook does what the page says', { timeout: 400_000 }, async () => {
  const page = readFileSync(join(ROOT, 'docs/on-call.md'), 'utf8')
  const commands = [...page.matchAll(/^```sh\n(.*?)\n```/gms)].flatMap(([, block]) => block.split('\n'))
  const shell = shellWith({ 'web.yaml': stringify(web('$(TAG)')) })
  async function next() {
    const command = commands.shift()
    const result = await shell(command)
    expect({ command, ...result }).toMatchObject({ status: 0 })
    return result.stdout
  }
  await startOperator()
  const service = await setScene(cluster.world)
  const declare = (tag, spec) => inShop(web(tag, spec), { 'evenkeel.dev/source': `build-${tag}` })
  for (const tag of ['v1', 'v2', 'v3']) {
    await cluster.apply(declare(tag))
    await cluster.until(declare(tag), 'Ready')
  }
  const { api, object, share } = await serveStage(
    'api',
    { canary: MANUAL_STEPS },
    { 'evenkeel.dev/source': '4f2a9c1' },
  )
  const stable = api.stage().deploymentId
  await api.edit()
  await cluster.until(object, 'Reconciling', atStep(10))

  expect(await next()).toMatch(/^shop +ecsservice\/web +Ready +Serving +web:3 +-$/m)
  expect(await next()).toMatch(
    /serving web:3\nREVISION.*\nweb:3 +Succeeded +\S+ +build-v3 .*\nweb:2 .*\nweb:1 /,
  )
  const watch = shell.start(commands.shift())
  await watch.prints('To roll it back')
  const [, shown] = /^```\n(ApiDeployment.*?)```/ms.exec(page)
  expect(watch.output).toContain(
    shown
      .replaceAll('4hd0zm', stable)
      .replaceAll('x8k2pq', api.stage().canarySettings.deploymentId)
      .replaceAll('mj3k9x2a-10', (await cluster.get(object)).status.release.token),
  )

  expect(await next()).toContain('Revision web:2 is serving.')
  expect(service.tags()).toEqual(['v2'])
  await next()
  expect(service.tags()).toEqual(['v1'])
  await cluster.apply(declare('v3', { interval: '2s' }))
  const { status } = await cluster.until(declare('v3'), 'ManualRollback')
  expect(status.history).toContainEqual(
    expect.objectContaining({ revision: 'web:3', result: 'RolledBack', by: 'admin' }),
  )
  expect(service.tags()).toEqual(['v1'])

  await next()
  await watch.prints('To let it go on:  evenkeel resume apideployment/api -n shop')
  await next()
  expect(share()).toBe(10)
  await next()
  await watch.prints('now   50% of the traffic')
  await cluster.until(object, 'Reconciling', atStep(50))
  expect(share()).toBe(50)
  await next()
  await watch.prints('Ready (Serving)')
  expect([api.isCurrent(), await watch.stop('SIGINT')]).toEqual([true, 0])

  await next()
  await cluster.until(declare('v3'), 'Ready')
  expect(service.tags()).toEqual(['v3'])

  await cluster.stopOperators('SIGTERM')
  expect(await next()).toMatch(/Serving +web:3/)
  await next()
  expect(service.tags()).toEqual(['v1'])
  await startOperator()
  await cluster.until(declare('v3'), 'Stalled')
  expect([service.tags(), commands]).toEqual([['v1'], []])
})

test('a watch outlasts a restart of the API server, and says when it is out of date', async () => {
  const object = inShop((await createApi(cluster.world)).object({}, 'watched'))
  await cluster.apply(object)
  const watch = shellWith().start('evenkeel status apideployment/watched -n shop -w')
  await watch.prints('This spec has not been looked at yet.')
  await cluster.plane.restartApiServer(() => watch.prints('This may be out of date.'))
  await cluster.apply({ ...object, spec: { ...object.spec, quietPeriod: '0s' } })
  await startOperator()
  await watch.prints('Ready (Serving)')
})

test('as a plugin of kubectl it advises commands that work, and its JSON is that of -f', async () => {
  await startOperator()
  const { api, object } = await serveStage('plugin', { approval: 'Manual' })
  const shell = shellWith({ 'api.yaml': stringify(object) })
  const statusBy = async (way) => JSON.parse((await shell(`kubectl evenkeel status ${way} -o json`)).stdout)
  expect(await statusBy('-f api.yaml --installation prod')).toEqual(
    await statusBy('ApiDeployments plugin -n shop'),
  )

  await api.edit()
  await cluster.until(object, 'WaitingForApproval')
  const { stdout } = await shell('kubectl evenkeel status apideployment plugin -n shop --context sandbox')
  const command = advised(stdout, 'approve it')
  expect(command).toMatch(
    /^kubectl evenkeel promote apideployment\/plugin --token \S+ -n shop --context sandbox$/,
  )
  expect((await shell(command.replace('--token ', '--token older-'))).status).toBe(3)
  expect(api.isCurrent()).toBe(false)
  expect(JSON.parse((await shell(`${command} -o json`)).stdout)).toMatchObject({
    result: 'done',
    objects: [{ name: 'plugin', answer: { accepted: true, by: 'admin' } }],
  })
  await cluster.until(object, 'Ready')
  expect(api.isCurrent()).toBe(true)
  expect(await shell(command)).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('Refused. No release waits'),
  })
})

test('it says so when no operator answers, when RBAC refuses, and when there is no such object', async () => {
  await startOperator()
  const { object } = await serveStage('orphan')
  await cluster.stopOperators('SIGTERM')
  const shell = shellWith()
  expect(await shell('evenkeel pause apideployment/orphan -n shop --timeout 1s')).toMatchObject({
    status: 4,
    stderr: expect.stringContaining('No operator has answered. The request stays on the object'),
  })
  await startOperator()
  await cluster.until(object, 'Ready', ({ paused }) => paused?.by === 'admin')

  const kubectl = (line) => cluster.kubectl([...line.split(' '), '-n', 'shop'])
  await kubectl('create serviceaccount viewer')
  await kubectl('create role viewer --verb=get --resource=apideployments.evenkeel.dev')
  await kubectl('create rolebinding viewer --role=viewer --serviceaccount=shop:viewer')
  const viewer = await cluster.plane.kubeconfigFor({ token: (await kubectl('create token viewer')).trim() })
  const asViewer = (verb) => shell(`evenkeel ${verb} apideployment/orphan -n shop --kubeconfig ${viewer}`)
  await eventually(async () => (await asViewer('status')).stdout.includes('by admin'))
  expect(await asViewer('resume')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(
      'you need the verb patch on apideployments.evenkeel.dev in namespace shop',
    ),
  })

  for (const [line, message] of [
    [
      'status apideployment/orphn -n shop',
      'There is no ApiDeployment/orphn in namespace shop. Did you mean orphan?',
    ],
    ['rollback apideployment/orphan', 'There is no ApiDeployment/orphan in namespace default.'],
    ['rollback apideployments -n shop', 'Name an object, such as ecsservice/web, or give its file with -f.'],
    [
      'rollback apideployment/orphan --installation prod',
      '--installation goes with -f, and not with a cluster.',
    ],
  ]) {
    expect(await shell(`evenkeel ${line}`)).toEqual({ status: 1, stdout: '', stderr: `${message}\n` })
  }
})

test('Argo CD offers the actions that fit, the operator accepts each, and a wait for a person is Suspended', async () => {
  await startOperator()
  const { api, object, share } = await serveStage('argo', { approval: 'Manual', canary: MANUAL_STEPS })
  async function act(action, wanted, arrived) {
    const live = await cluster.get(object)
    expect(await argoActions(live)).toContain(action)
    const annotations = { 'evenkeel.dev/pause': null, ...(await argoAction(action, live)) }
    const { at } = JSON.parse(annotations[`evenkeel.dev/${action.split('-')[0]}`])
    expect(at.split(' ')[1]).toBe(live.metadata.resourceVersion)
    await cluster.kubectl([
      'patch',
      ...cluster.pathOf(object),
      '--type=merge',
      '-p',
      JSON.stringify({ metadata: { annotations } }),
    ])
    const after = await cluster.until(object, wanted, arrived)
    expect(after.status.answers.at(-1)).toMatchObject({
      verb: action.split('-')[0],
      accepted: true,
      by: 'Argo CD',
    })
    return [await argoHealth(after), ...(await argoActions(after))]
  }
  expect(await argoActions(await cluster.get(object))).toEqual(['pause'])
  await api.edit()
  expect(await argoHealth(await cluster.until(object, 'WaitingForApproval'))).toBe('Suspended')

  const atCanary = ['Suspended', 'pause', 'promote', 'promote-full', 'rollback']
  expect(await act('promote', 'Reconciling', atStep(10))).toEqual(atCanary)
  expect(await act('pause', 'Reconciling', ({ paused }) => paused)).toContain('resume')
  expect(await act('resume', 'Reconciling', ({ paused }) => !paused)).toEqual(atCanary)
  expect(await act('rollback', 'ManualRollback', ({ release }) => !release)).toEqual([
    'Degraded',
    'pause',
    'retry',
  ])
  expect([share(), api.isCurrent()]).toEqual([undefined, false])
  await act('retry', 'Reconciling', ({ release }) => release?.waitsFor)
  expect(await act('promote-full', 'Ready')).toEqual(['Healthy', 'pause', 'rollback'])
  expect(api.isCurrent()).toBe(true)
  await act('rollback', 'ManualRollback', ({ release }) => !release)
  expect(api.isCurrent()).toBe(false)
})
