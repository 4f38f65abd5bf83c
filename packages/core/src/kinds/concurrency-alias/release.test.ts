import { Fault, lambda } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import {
  createAlarm,
  createFunction,
  refusals,
} from '../../../../../test/scenes/concurrency-alias/functions.ts'
import { createWorld, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { ALL_ON, SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const history = (world, object) =>
  world.status(object).history.map(({ revision, result }) => `${revision} ${result}`)

async function scene(switches) {
  const world = await createWorld({ switches })
  return { world, fn: await createFunction(world) }
}
async function served(switches, spec = { provisionedConcurrency: 4 }) {
  const { world, fn } = await scene(switches)
  const object = fn.object(spec)
  await world.converge(object)
  world.forget()
  return { world, fn, object }
}

describe.each(SWITCH_SETTINGS)('with the unverified switches %s', (_, switches) => {
  test('new code and a new size arrive with no cold invocation, and Ready follows within a poll', async () => {
    const { world, fn, object } = await served(switches)
    await fn.upload('2')
    await fn.configure({ MemorySize: 512, Environment: { Variables: { TOKEN: 'hunter2' } } })
    world.set(fn.object({ provisionedConcurrency: 8 }))
    const { message } = await world.until(object, 'Warming')
    expect(message).toBe('Warming version 2, in a pool of 8. Lambda holds 100% of the traffic on version 1.')
    expect([fn.code(), world.status(object).outputs.version]).toEqual(['1', '1'])
    await world.until(object, 'Ready')

    expect(fn.traffic()).toEqual({ shares: { 2: 1 }, warm: { 2: 8 }, cold: 0, coldInvocations: 0 })
    expect(world.clock.now() - fn.pool().finishedAt).toBeLessThan(6 * SECOND)
    expect([fn.versions(), fn.alias().weights, refusals(world.calls())]).toEqual([[1, 2], {}, []])
    expect(world.status(object).history[0].summary).toBe(
      'version: "1" -> "2"; code: changed; memorySize: 128 -> 512; environment.TOKEN: added',
    )
    expect(JSON.stringify([world.status(object), world.events])).not.toContain('hunter2')
  })

  test('the same code again, a new description or an emptied setting publishes nothing', async () => {
    const { world, fn } = await served(switches, {})
    await fn.upload('1')
    await fn.configure({
      Description: 'new',
      Layers: [],
      Environment: { Variables: {} },
      VpcConfig: { SubnetIds: [] },
    })
    await world.clock.advance(5 * MINUTE)
    await world.restart({ wipe: true })
    await world.clock.advance(5 * MINUTE)
    expect(world.writes()).toEqual([])
  })

  test('a version that cannot initialise is rolled back once, and a healthy one then rolls out', async () => {
    const { world, fn, object } = await served(switches)
    await fn.deploy('bad')
    const { reason, message } = await world.until(object, 'Stalled')
    expect(reason).toBe('ProvisioningFailed')
    expect(message).toContain('version 2: FUNCTION_ERROR_INIT_FAILURE. Alias live is back on version 1')
    expect([fn.alias().version, fn.alias().weights, fn.pool().status]).toEqual(['1', {}, 'READY'])

    const writes = world.writes()
    await world.restart()
    await world.clock.advance(10 * MINUTE)
    expect(world.writes()).toEqual(writes)
    await fn.deploy('3')
    await world.until(object, 'Ready')
    expect([fn.code(), refusals(world.calls())]).toEqual(['3', []])
    expect(history(world, object)).toEqual(['3 Succeeded', '2 Failed', '1 Succeeded'])
  })

  test('a first version that fails is reported, and gives way to its fix at once', async () => {
    const { world, fn } = await scene(switches)
    await fn.deploy('bad')
    const object = fn.object({ provisionedConcurrency: 2 })
    expect((await world.converge(object, 'Stalled')).message).toContain('FUNCTION_ERROR_INIT_FAILURE')
    world.forget()
    await world.clock.advance(10 * MINUTE)
    expect(world.writes()).toEqual([])

    await fn.deploy('2')
    await world.clock.until(() => fn.code() === '2', 2 * MINUTE)
    await world.until(object, 'Ready')
    expect([fn.traffic().warm, refusals(world.calls())]).toEqual([{ 2: 2 }, []])
    expect(history(world, object)).toEqual(['2 Succeeded', '1 Failed'])
  })

  test('a newer version supersedes one that is still warming', async () => {
    const { world, fn, object } = await served(switches, { provisionedConcurrency: 4, quietPeriod: '10s' })
    await fn.upload('2')
    await world.until(object, 'Warming')
    await fn.upload('3')
    await world.clock.until(() => fn.alias().version === '3', MINUTE)
    await world.until(object, 'Ready')
    expect(fn.traffic()).toMatchObject({ shares: { 3: 1 }, coldInvocations: 0 })
    expect(history(world, object)).toEqual(['3 Succeeded', '2 Superseded', '1 Succeeded'])
    expect(refusals(world.calls())).toEqual([])
  })

  test('an adopted alias that is stuck behind a failed version is freed', async () => {
    const { world, fn } = await scene(switches)
    await fn.createAlias('live', 3)
    await fn.deploy('bad')
    await fn.aws.updateAlias({ ...fn.live, FunctionVersion: await fn.publish() })
    await world.clock.advance(5 * MINUTE)
    const object = fn.object({ provisionedConcurrency: 3, adopt: true })
    await world.converge(object, 'ProvisioningFailed')
    expect([fn.alias().version, fn.alias().weights, fn.pool().status]).toEqual(['1', {}, 'READY'])
    expect(fn.alias().description).toMatch(/^Production traffic evenkeel\/1 owner=\S+ origin=adopted/)

    await fn.deploy('3')
    await world.until(object, 'Ready')
    expect([fn.code(), refusals(world.calls())]).toEqual(['3', []])
  })

  test('an alias that is adopted while Lambda warms it is left to finish', async () => {
    const { world, fn } = await scene(switches)
    await fn.createAlias('live', 3)
    await fn.upload('2')
    await fn.aws.updateAlias({ ...fn.live, FunctionVersion: await fn.publish() })
    await world.converge(fn.object({ provisionedConcurrency: 3, adopt: true }))
    expect([fn.code(), fn.traffic().coldInvocations, refusals(world.calls())]).toEqual(['2', 0, []])
    expect(world.calls().filter((call) => call.write && !call.input.Description)).toEqual([])
    expect(world.calls().filter((call) => call.input.FunctionVersion)).toEqual([])
  })

  test("Auto Scaling's count is kept through a release and a rollback, and stays absent at zero", async () => {
    const { world, fn, object } = await served(switches, {})
    await fn.provision('live', 6)
    await fn.deploy('bad')
    await world.until(object, 'ProvisioningFailed')
    await fn.deploy('3')
    await world.until(object, 'Ready')
    expect(fn.traffic()).toMatchObject({ shares: { 3: 1 }, warm: { 3: 6 } })

    await fn.upload('4')
    await fn.aws.deleteProvisionedConcurrencyConfig({ ...fn.at, Qualifier: 'live' })
    await world.clock.until(() => world.status(object).outputs.version === '4', 2 * MINUTE)
    expect([fn.code(), fn.pool(), refusals(world.calls())]).toEqual(['4', undefined, []])
  })

  test.each([
    ['a repoint', (fn) => fn.aws.updateAlias({ ...fn.live, FunctionVersion: '1' })],
    [
      'a weight',
      (fn) => fn.aws.updateAlias({ ...fn.live, RoutingConfig: { AdditionalVersionWeights: { 1: 0.7 } } }),
    ],
    ['a resize', (fn) => fn.provision('live', 1)],
    ['a stripped mark', (fn) => fn.aws.updateAlias({ ...fn.live, Description: '' })],
    ['a deleted alias', (fn) => fn.aws.deleteAlias(fn.live)],
  ])('%s from outside is undone', async (name, edit) => {
    const { world, fn } = await scene(switches)
    await fn.publish()
    await fn.upload('2')
    const object = fn.object({ provisionedConcurrency: 4 })
    await world.converge(object)
    await edit(fn)
    await world.clock.until(() => world.events.some((event) => event.type === 'drift'))
    await world.until(object, 'Ready')
    expect(fn.traffic()).toMatchObject({ shares: { 2: 1 }, warm: { 2: 4 } })
    expect([fn.alias().weights, refusals(world.calls())]).toEqual([{}, []])
    expect(fn.alias().description).toContain(
      `origin=${name === 'a stripped mark' ? 'adopted' : 'created'} kept=2`,
    )
  })

  test('reads that lag neither end a release early nor repeat a write', async () => {
    const { world, fn, object } = await served(switches)
    world.sandbox.intercept((call) => (call.operation.includes('Provisioned') ? 'stale' : undefined))
    await fn.deploy('bad')
    await world.until(object, 'Stalled')
    expect(fn.pool().status).toBe('READY')
    await fn.deploy('3')
    await world.until(object, 'Ready')
    expect([fn.traffic().warm, refusals(world.calls())]).toEqual([{ 3: 4 }, []])
    expect(world.writes().filter((name) => name.startsWith('Put')).length).toBeLessThanOrEqual(1)
  })
})

test('an alias is published, pointed and warmed, and then costs three reads a check', async () => {
  const { world, fn, object } = await served()
  await world.clock.advance(2 * MINUTE)
  let saves = 0
  world.onSave = () => saves++
  world.forget()
  await world.clock.advance(10 * MINUTE)

  expect(fn.traffic()).toMatchObject({ shares: { 1: 1 }, warm: { 1: 4 } })
  expect([world.writes(), saves]).toEqual([[], 0])
  const reads = world.calls().map((call) => call.operation)
  expect(new Set(reads)).toEqual(new Set(['GetFunction', 'GetAlias', 'GetProvisionedConcurrencyConfig']))
  expect(reads.length).toBe(3 * reads.filter((name) => name === 'GetAlias').length)
  expect(world.status(object).outputs).toMatchObject({ version: '1', aliasArn: `${fn.arn}:live` })
})

test('a requested reconcile tries a rejected version once more, and reverting the function ends the stall', async () => {
  const { world, fn, object } = await served()
  await fn.deploy('bad')
  await world.until(object, 'Stalled')
  world.requestReconcile(object)
  await world.until(object, 'Warming')
  await world.until(object, 'Stalled')
  await fn.deploy('1')
  await world.until(object, 'Ready')
  expect(history(world, object)).toEqual(['2 Failed', '2 Failed', '1 Succeeded'])
  expect([fn.code(), fn.versions()]).toEqual(['1', [1, 2]])
})

test('a version that does not warm within the deadline is rolled back', async () => {
  const { world, fn } = await served()
  const object = fn.object({ provisionedConcurrency: 4, progressDeadline: '45s' })
  world.set(object)
  await fn.upload('2')
  await world.until(object, 'ProgressDeadlineExceeded')
  expect([fn.code(), fn.alias().weights, fn.pool().status]).toEqual(['1', {}, 'READY'])
})

test('adopting an alias that points at $LATEST mends it', async () => {
  const { world, fn } = await scene()
  await fn.aws.createAlias({ ...fn.live, FunctionVersion: '$LATEST' })
  await world.converge(fn.object({ provisionedConcurrency: 2, adopt: true }))
  expect([fn.traffic().warm, refusals(world.calls())]).toEqual([{ 1: 2 }, []])
})

test('leaving the count out keeps the pool, and 0 removes it', async () => {
  const { world, fn } = await served()
  await world.converge(fn.object())
  expect([fn.pool().requested, world.writes()]).toEqual([4, []])
  await world.converge(fn.object({ provisionedConcurrency: 0 }))
  expect(fn.pool()).toBeUndefined()
})

test('a pin holds the alias whatever happens to the function', async () => {
  const { world, fn, object } = await served()
  await fn.upload('2')
  await world.until(object, 'Warming')
  await world.until(object, 'Ready')
  await world.converge(fn.object({ provisionedConcurrency: 4, version: 1 }))
  await fn.upload('3')
  await world.clock.advance(5 * MINUTE)
  expect([fn.code(), fn.versions(), fn.traffic().coldInvocations]).toEqual(['1', [1, 2], 0])
  const { message } = await world.converge(fn.object({ version: '9' }), 'VersionNotFound')
  expect(message).toContain('has no version 9')
})

test('a function that is absent, Pending or mid-update is waited for, by name', async () => {
  const world = await createWorld()
  const other = await createFunction(world, 'other')
  const object = other.object({ functionName: other.arn.replace('other', 'checkout'), quietPeriod: '0s' })
  expect((await world.converge(object, 'WaitingForFunction')).message).toContain('function checkout to exist')
  const { FunctionArn, ...settings } = other.state().latest.config
  await other.aws.createFunction({
    ...settings,
    FunctionName: 'checkout',
    Code: { ZipFile: Buffer.from('1') },
  })
  world.requestReconcile(object)
  await world.until(object, 'FunctionPending')
  await world.until(object, 'Ready')
  await other.aws.updateFunctionConfiguration({ FunctionName: 'checkout', Timeout: 9 })
  world.requestReconcile(object)
  await world.until(object, 'FunctionUpdating')
  await world.until(object, 'Ready')
  expect([world.status(object).outputs.version, refusals(world.calls())]).toEqual(['2', []])
})

test('code that changes between the read and the publish is not published', async () => {
  const world = await createWorld()
  const fn = await createFunction(world)
  const stop = world.sandbox.intercept(async ({ operation }) => {
    if (operation !== 'PublishVersion') return
    stop()
    await fn.aws.updateFunctionCode({ ...fn.at, ZipFile: Buffer.from('2') })
  })
  await world.converge(fn.object())
  expect([fn.code(), fn.versions()]).toEqual(['2', [1]])
})

test('an update of the function that failed is reported, and the alias keeps serving', async () => {
  const world = await createWorld()
  const fn = await createFunction(world)
  const object = fn.object()
  await world.converge(object)
  await fn.configure({ VpcConfig: { SubnetIds: ['subnet-missing'] } })
  expect((await world.until(object, 'FunctionFailed')).message).toContain('subnet-missing does not exist')
  expect([fn.code(), fn.versions()]).toEqual(['1', [1]])
})

test('a weight that was stranded by deleting the pool mid-shift is cleared', async () => {
  const world = await createWorld()
  const fn = await createFunction(world)
  await fn.createAlias('live', 3)
  await fn.upload('2')
  await fn.aws.updateAlias({ ...fn.live, FunctionVersion: await fn.publish() })
  await fn.aws.deleteProvisionedConcurrencyConfig({ ...fn.at, Qualifier: 'live' })
  await world.converge(fn.object({ provisionedConcurrency: 3, adopt: true }))
  expect([fn.traffic().warm, fn.alias().weights, refusals(world.calls())]).toEqual([{ 2: 3 }, {}, []])
})

test('an alias that is deleted while a version is rejected comes back on the last good one', async () => {
  const world = await createWorld()
  const fn = await createFunction(world)
  const object = fn.object({ provisionedConcurrency: 2 })
  await world.converge(object)
  await fn.deploy('bad')
  await world.until(object, 'Stalled')
  await fn.aws.deleteAlias(fn.live)
  await world.clock.advance(8 * MINUTE)
  expect([fn.traffic().warm, world.report(object).reason]).toEqual([{ 1: 2 }, 'ProvisioningFailed'])
})

test('a declared count that Auto Scaling keeps changing is given up, by name', async () => {
  const world = await createWorld()
  const fn = await createFunction(world)
  const object = fn.object({ provisionedConcurrency: 4 })
  await world.converge(object)
  for (let round = 0; round < 4; round++) {
    await fn.provision('live', 9)
    await world.clock.advance(2 * MINUTE)
  }
  expect(world.report(object)).toMatchObject({
    reason: 'Contested',
    message: expect.stringContaining('provisionedConcurrency'),
  })
  expect(fn.pool().requested).toBe(9)
})

test("an alias needs no right to list its function's tags", async () => {
  const { world, fn } = await scene()
  world.sandbox.inspect(lambda).tagsError = { ErrorCode: 'AccessDeniedException', Message: 'Not allowed' }
  await world.apply([fn.object()])
  expect(fn.code()).toBe('1')
})

test.each([
  ['no pool', {}, 0],
  ['a pool', {}, 4],
  ['a pool and the switches on', ALL_ON, 4],
])(
  'an alias with %s that is moved while a version is rejected returns to the last good one',
  async (_, switches, count) => {
    const { world, fn } = await scene(switches)
    const alarm = await createAlarm(world)
    await fn.publish()
    await fn.upload('2')
    const canary = { steps: [{ percent: 10, pause: '1h' }], alarms: ['errors'] }
    // So seldom that Lambda has finished the move before it is seen.
    const object = fn.object({ provisionedConcurrency: count, canary, interval: '20m' })
    await world.converge(object)
    await fn.upload('3')
    await world.until(object, 'Canary')
    await alarm.fire()
    await world.until(object, 'AlarmFired')
    await fn.aws.updateAlias({ ...fn.live, FunctionVersion: '1' })
    await world.clock.advance(40 * MINUTE)
    expect([fn.code(), fn.alias().weights]).toEqual(['2', {}])
    expect(world.report(object)).toMatchObject({
      state: 'Stalled',
      message: expect.stringMatching(/back on version 2/),
    })
  },
)

test('a canary is not left unwatched while a newer version cannot be published', async () => {
  const { world, fn } = await scene()
  const alarm = await createAlarm(world)
  const object = fn.object({ canary: { steps: [{ percent: 10, pause: '1h' }], alarms: ['errors'] } })
  await world.converge(object)
  await fn.upload('2')
  await world.clock.until(() => fn.code() === 'mixed')
  const full = new Fault('CodeStorageExceededException', 'Code storage limit exceeded.', 400)
  world.sandbox.intercept(({ operation }) => (operation === 'PublishVersion' ? full : undefined))
  await fn.upload('3')
  await world.clock.advance(20 * MINUTE)
  await alarm.fire()
  await world.clock.advance(11 * SECOND)
  expect([fn.code(), world.report(object).message]).toEqual(['1', expect.stringContaining('Code storage')])
})

test('a plan for a version that is already published lists what differs', async () => {
  const { world, fn } = await scene()
  await world.apply([fn.object()])
  await fn.upload('2')
  const version = await fn.publish()
  const canary = { steps: [{ percent: 10, pause: '1m' }] }
  for (const spec of [{ version }, { version, canary }]) {
    const { changes } = (await world.plan([fn.object(spec)])).objects[0]
    expect(changes.map((each) => each.field)).toEqual(['version', 'code'])
  }
})
