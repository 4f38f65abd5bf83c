import { Fault } from '@evenkeel/sandbox'
import { expect, test } from 'vitest'
import { createApi } from '../../../../test/scenes/api-deployment/apis.ts'
import { createWorld, HOUR, MINUTE, manifest, SECOND } from '../../../../test/support/index.ts'
import { Reconciler } from '../index.ts'

/** One stage at rest, and more stacks than there are workers, whose reads take a long time. */
async function checksUnderBacklog({ saturated, failing = false }) {
  const world = await createWorld()
  const api = await createApi(world)
  const reconciler = new Reconciler(world.options)
  reconciler.host.isSaturated = () => saturated
  reconciler.set(api.object())
  await world.clock.advance(3 * MINUTE)
  world.sandbox.intercept(({ service }) => (service === 'cloudformation' ? { delay: HOUR } : undefined))
  if (failing) {
    const denied = new Fault('AccessDeniedException', 'Denied', 403)
    world.sandbox.intercept(({ operation }) => (operation === 'GetStages' ? denied : undefined))
    await world.clock.until(() => reconciler.report(api.object())?.state === 'Stalled')
  }
  for (let index = 0; index < 25; index++) {
    const template = 'Resources: {Topic: {Type: "AWS::SNS::Topic"}}'
    reconciler.set(manifest('Stack', `stack-${index}`, { stackName: `stack-${index}`, template }))
  }
  world.forget()
  await world.clock.advance(10 * MINUTE)
  await reconciler.stop()
  return world.calls().filter(({ operation }) => operation === 'GetStages').length
}

test('periodic checks give way to queued releases only in a saturated process, and for five intervals at most', async () => {
  expect(await checksUnderBacklog({ saturated: false })).toBe(10)
  expect(await checksUnderBacklog({ saturated: true })).toBe(2)
})

test('the retry of a check that failed does not give way', async () => {
  // The backoff has jitter.
  expect(await checksUnderBacklog({ saturated: true, failing: true })).toBeGreaterThan(3)
})

test('an object that is woken during a write reuses nothing that it read before', async () => {
  const world = await createWorld()
  const api = await createApi(world)
  const reconciler = new Reconciler(world.options)
  const object = api.object({ quietPeriod: '0s' })
  world.sandbox.intercept(({ operation }) => (operation === 'CreateStage' ? { delay: SECOND } : undefined))
  reconciler.set(object)
  await world.clock.until(() => world.writes().includes('CreateStage'))
  await api.edit()
  for (const each of reconciler.env.store.all()) reconciler.controller.wake(each, 'release')
  await world.clock.until(() => reconciler.report(object)?.state === 'Ready')
  await reconciler.stop()
  expect(api.isCurrent()).toBe(true)
})
