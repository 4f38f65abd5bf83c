import { Fault } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import { createApi, PROTOCOLS } from '../../../../../test/scenes/api-deployment/apis.ts'
import { createWorld, HOUR, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const cases = PROTOCOLS.flatMap((protocol) => SWITCH_SETTINGS.map((way) => [protocol, ...way]))

const deploymentsMade = (world) => world.writes().filter((name) => name === 'CreateDeployment').length

describe.each(cases)('a %s stage, with the unverified switches %s', (protocol, _, switches) => {
  async function served(spec) {
    const world = await createWorld({ switches })
    const api = await createApi(world, protocol)
    const object = api.object(spec)
    await world.converge(object)
    world.forget()
    return { world, api, object }
  }
  const label = (route) => (protocol === 'WEBSOCKET' ? `route ${route}` : route)

  test('is created, serves the API, and is then left in silence', async () => {
    const { world, api, object } = await served()
    let saves = 0
    world.onSave = () => saves++
    await world.clock.advance(10 * MINUTE)

    expect(api.isCurrent()).toBe(true)
    expect([world.writes(), saves]).toEqual([[], 0])
    expect(world.calls().length).toBeLessThanOrEqual(10 * 8)
    expect(world.status(object).outputs).toMatchObject({
      deploymentId: api.deployments()[0],
      invokeUrl: `${protocol === 'WEBSOCKET' ? 'wss' : 'https'}://${api.id}.execute-api.us-east-1.amazonaws.com/prod`,
    })
  })

  test('gets one deployment for a run of edits, a removal included, and its history names them', async () => {
    const { world, api, object } = await served()
    const added = await api.addRoute('new')
    await world.until(object, 'WaitingForQuiet')
    await world.clock.advance(20 * SECOND)
    await api.remove()
    await world.until(object, 'Ready')

    expect(api.isCurrent()).toBe(true)
    expect(deploymentsMade(world)).toBe(1)
    expect(world.status(object).history[0].summary).toBe(
      `${label(added.route)}: added; ${label(api.route)}: removed`,
    )
  })

  test('is left alone while a route is unfinished, and names it', async () => {
    const { world, api, object } = await served()
    const half = await api.addRoute('half', { finished: false })
    const { message } = await world.until(object, 'IncompleteDefinition')
    expect(message).toContain(`${label(half.route)} has no integration`)
    expect(world.writes()).toEqual([])

    await half.edit()
    await world.until(object, 'Ready')
    expect([api.isCurrent(), deploymentsMade(world)]).toEqual([true, 1])
  })

  test('never serves a snapshot that was taken while the API moved', async () => {
    const { world, api, object } = await served()
    await api.edit()
    const stop = world.sandbox.intercept(async ({ operation }) => {
      if (operation !== 'CreateDeployment') return
      stop()
      await api.edit()
    })
    await world.until(object, 'WaitingForQuiet')
    await world.until(object, 'Ready')
    await world.clock.advance(SECOND)

    expect(api.isCurrent()).toBe(true)
    expect(world.writes().filter((name) => name === 'UpdateStage')).toHaveLength(1)
    expect(api.deployments()).toHaveLength(2)
  })

  test('finds its deployment again when the response is lost', async () => {
    const { world, api, object } = await served()
    world.sandbox.intercept(({ operation }) =>
      operation === 'CreateDeployment' ? 'lose-response' : undefined,
    )
    await api.edit()
    await world.until(object, 'WaitingForQuiet')
    await world.until(object, 'Ready')
    expect([api.isCurrent(), deploymentsMade(world)]).toEqual([true, 1])
  })

  test('keeps an edit that was deployed from the console, and undoes a deploy of nothing new', async () => {
    const { world, api, object } = await served()
    await api.edit()
    await api.deployFromConsole()
    await world.until(object, 'WaitingForQuiet')
    expect(api.isCurrent()).toBe(true)
    await world.until(object, 'Ready')

    const theirs = await api.deployFromConsole()
    await world.clock.advance(2 * MINUTE)
    expect(world.status(object).outputs.deploymentId).not.toBe(theirs)
    expect(api.deployments()).toContain(theirs)
    expect(world.events.filter((event) => event.type === 'drift')).toMatchObject([
      { fields: ['deploymentId'] },
    ])
  })

  test('with OnTrigger holds edits back, says so, and releases when a trigger changes', async () => {
    const { world, api, object } = await served({ release: 'OnTrigger', triggers: { build: 1 } })
    await api.edit()
    const held = await world.until(object, 'UnreleasedEdits')
    expect(held).toMatchObject({
      state: 'Ready',
      message: expect.stringContaining(`${label(api.route)}: integration changed`),
    })
    await world.restart({ wipe: true })
    expect(await world.until(object, 'Ready')).toEqual(held)
    expect(world.writes()).toEqual([])

    await world.converge(api.object({ release: 'OnTrigger', triggers: { build: 2 } }))
    expect([api.isCurrent(), deploymentsMade(world)]).toEqual([true, 1])
  })

  test('releases for a changed trigger even when nothing was edited', async () => {
    const { world, api } = await served({ triggers: { build: 1 } })
    await world.converge(api.object({ triggers: { build: 2 } }))
    expect(deploymentsMade(world)).toBe(1)
    expect(world.status(api.object()).history[0].summary).toBe('triggers: changed')
  })

  test('rolls back to a pinned id from its history, and follows the API again when unpinned', async () => {
    const { world, api, object } = await served()
    const before = api.serving()
    await api.edit()
    await world.clock.advance(3 * MINUTE)
    await world.converge(api.object({ deploymentId: world.status(object).history[1].revision }))
    expect(api.serving()).toEqual(before)

    await world.converge(object)
    expect(api.isCurrent()).toBe(true)
    expect((await world.converge(api.object({ deploymentId: 'nosuch' }), 'Stalled')).reason).toBe(
      'DeploymentNotFound',
    )
  })

  test('with fromStage serves what the other stage serves, and nothing newer', async () => {
    const { world, api } = await served({ stage: 'staging', release: 'OnTrigger' })
    await api.edit()
    await world.converge(api.object({ fromStage: 'staging' }))
    expect([api.serving(), deploymentsMade(world)]).toEqual([api.serving('staging'), 0])

    await world.converge(api.object({ stage: 'staging' }))
    await world.clock.advance(2 * MINUTE)
    expect([api.isCurrent(), deploymentsMade(world)]).toEqual([true, 1])
  })

  test("shares its API's reads and deployments with the other stages", async () => {
    const { world, api } = await served()
    const others = ['a', 'b', 'c'].map((stage) => api.object({ stage }))
    for (const other of others) await world.converge(other)
    await api.edit()
    await world.clock.advance(5 * MINUTE)
    expect(['prod', 'a', 'b', 'c'].every((stage) => api.isCurrent(stage))).toBe(true)
    expect(deploymentsMade(world)).toBe(1)

    world.forget()
    await world.clock.advance(MINUTE)
    expect(world.calls().length).toBeLessThanOrEqual(8)

    for (const each of [api.object(), ...others]) {
      world.delete(each)
      await world.until(each, 'Deleted')
    }
    expect(api.deployments()).toEqual([])
  })

  test("keeps its last ten deployments, and any that is pinned, served or somebody else's", async () => {
    const { world, api, object } = await served()
    // The first is then served by no stage, and is safe only because it is not ours.
    const foreign = [await api.deployFromConsole('manual'), await api.deployFromConsole('manual')]
    const pinned = world.status(object).outputs.deploymentId
    world.set(api.object({ stage: 'old', deploymentId: pinned, suspend: true }))
    for (let build = 1; build <= 13; build++) await world.converge(api.object({ triggers: { build } }))
    await world.clock.advance(MINUTE)

    const history = world.status(object).history.map((entry) => entry.revision)
    expect(api.deployments().sort()).toEqual([...foreign, pinned, ...history].sort())
    expect(history).toHaveLength(10)
  })

  test('is planned and applied one-shot with no memory, naming what changed', async () => {
    const world = await createWorld({ switches })
    const api = await createApi(world, protocol)
    expect((await world.apply(api.object())).result).toBe('done')
    world.forget()
    expect((await world.plan(api.object())).result).toBe('unchanged')
    expect(world.calls().length).toBeLessThanOrEqual(protocol === 'WEBSOCKET' ? 9 : 8)

    await api.edit()
    world.forget()
    const planned = await world.plan(api.object())
    expect(planned.objects[0].changes).toEqual([
      { field: label(api.route), note: 'integration changed', action: 'change' },
    ])
    expect([planned.result, world.writes()]).toEqual(['changes', []])

    const started = world.clock.now()
    await world.apply(api.object())
    expect(api.isCurrent()).toBe(true)
    expect(world.clock.now() - started).toBeLessThan(30 * SECOND)
  })
})

test('a stage with autoDeploy stalls and is not adopted', async () => {
  const world = await createWorld()
  const api = await createApi(world, 'HTTP')
  await api.aws.createStage({ ApiId: api.id, StageName: '$default', AutoDeploy: true })
  const report = await world.converge(api.object({ stage: '$default', adopt: true }, 'default'), 'Stalled')
  expect([report.reason, world.writes()]).toEqual(['AutoDeployEnabled', []])
})

test("somebody else's canary stalls the stage and is left intact", async () => {
  const world = await createWorld()
  const api = await createApi(world)
  await world.converge(api.object())
  await api.edit()
  await api.aws.createDeployment({
    restApiId: api.id,
    stageName: 'prod',
    canarySettings: { percentTraffic: 10 },
  })
  world.forget()
  await world.until(api.object(), 'ForeignCanary')
  await world.clock.advance(5 * MINUTE)
  expect([world.writes(), api.stage().canarySettings.percentTraffic]).toEqual([[], 10])
})

test('four APIs released together share the quota, and none is throttled', async () => {
  const world = await createWorld({ quotas: true })
  const apis = []
  for (let index = 0; index < 4; index++) apis.push(await createApi(world))
  await world.clock.advance(MINUTE)
  const { result } = await world.apply(apis.map((api, index) => api.object({}, `api-${index}`)))

  expect([result, deploymentsMade(world)]).toEqual(['done', 4])
  expect(apis.every((api) => api.isCurrent())).toBe(true)
  expect(world.calls().filter((call) => call.outcome === 'TooManyRequestsException')).toEqual([])
})

test('a deployment that AWS refuses is not tried again until a reconcile is requested', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  const refusal = new Fault('BadRequestException', 'Invalid authorizer')
  const stop = world.sandbox.intercept(({ operation }) =>
    operation === 'CreateDeployment' ? refusal : undefined,
  )
  expect((await world.converge(api.object(), 'Stalled')).message).toContain('Invalid authorizer')
  stop()
  await world.clock.advance(HOUR)
  expect(deploymentsMade(world)).toBe(1)

  world.requestReconcile(api.object())
  await world.until(api.object(), 'Ready')
  expect(api.isCurrent()).toBe(true)
})

test('Ready waits out the propagation delay', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  await world.converge(api.object({ propagationDelay: '90s' }), 'Propagating')
  const repointed = world.clock.now()
  await world.until(api.object(), 'Ready')
  expect(world.clock.now() - repointed).toBeGreaterThan(89 * SECOND)
})

test('a missing API, or one of another protocol, is named', async () => {
  const world = await createWorld()
  const api = await createApi(world, 'HTTP')
  const { objects } = await world.apply([
    api.object({ protocol: 'WEBSOCKET' }, 'a'),
    api.object({ protocol: 'REST' }, 'b'),
  ])
  expect(objects.map((each) => each.message.split('.')[0])).toEqual([
    `API ${api.id} is HTTP`,
    `There is no REST API ${api.id}`,
  ])
})

test('a retained stage that another tool has since deployed is adopted as it is, not rolled back', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  const object = api.object({ release: 'OnTrigger', adopt: true, deletionPolicy: 'Retain' })
  await world.apply(object)
  await world.remove(object)
  await api.edit()
  const theirs = await api.deployFromConsole()

  expect((await world.apply(object)).result).toBe('done')
  expect(api.stage().deploymentId).toBe(theirs)
})

test('an edit that a lagging read hid is released before a change of settings is Ready', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  let lagging = false
  world.sandbox.intercept(({ operation }) => {
    if (operation === 'UpdateStage') lagging = false
    return lagging ? 'stale' : undefined
  })
  await world.apply(api.object())
  await api.edit()
  lagging = true
  await world.apply(api.object({ variables: { a: 'b' } }))
  expect(api.isCurrent()).toBe(true)
})

test('a release tags the stage once before it moves, and once when it is stable', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  await world.apply(api.object())
  await api.edit()
  world.forget()
  await world.apply(api.object())
  expect(world.writes()).toEqual(['CreateDeployment', 'TagResource', 'UpdateStage', 'TagResource'])
})
