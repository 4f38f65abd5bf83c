import { describe, expect, test } from 'vitest'
import { createApi } from '../../../../test/scenes/api-deployment/apis.ts'
import {
  createAlarm,
  createFunction,
  refusals,
  warmQuickly,
} from '../../../../test/scenes/concurrency-alias/functions.ts'
import { createWorld, MINUTE, SECOND } from '../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../test/support/switches.ts'

const canary = {
  steps: [
    { percent: 7, pause: '2m' },
    { percent: 50, pause: '2m' },
  ],
  alarms: ['errors'],
}

/** The same few things to do and see, whatever carries the traffic. */
const TARGETS = {
  'warm alias': (world) => TARGETS.alias(world, 4),
  async alias(world, provisionedConcurrency) {
    warmQuickly(world)
    const fn = await createFunction(world)
    let code = 1
    return {
      object: (spec) => fn.object({ provisionedConcurrency, ...spec }),
      edit: () => fn.upload(++code),
      percent: () =>
        Math.round(Object.values(fn.alias().holding ? {} : fn.alias().weights)[0] * 100) || undefined,
      isCurrent: () => fn.code() === String(code),
      isClean: () =>
        Object.keys(fn.alias().weights).length === 0 && (fn.pool()?.status ?? 'READY') === 'READY',
      pin: (revision) => ({ version: revision }),
    }
  },
  async stage(world) {
    const api = await createApi(world)
    return {
      object: api.object,
      edit: api.edit,
      percent: () => api.stage().canarySettings?.percentTraffic,
      isCurrent: () => api.isCurrent(),
      isClean: () => !api.stage().canarySettings,
      pin: (revision) => ({ deploymentId: revision }),
    }
  },
}

const cases = ['warm alias', 'stage'].flatMap((name) => SWITCH_SETTINGS.map((way) => [name, ...way]))

async function edited(name, switches) {
  const world = await createWorld({ switches })
  const target = await TARGETS[name](world)
  const alarm = await createAlarm(world)
  const object = target.object({ canary })
  await world.converge(object)
  await target.edit()
  const results = () => world.status(object).history.map((entry) => entry.result)
  const pausing = (percent) =>
    world.clock.until(() => target.percent() === percent && /^Step/.test(world.report(object)?.message))
  return { world, target, alarm, object, results, pausing }
}

describe.each(cases)('a canary (%s), with the unverified switches %s', (name, _, switches) => {
  test('takes each step for its pause, and leaves nothing behind', async () => {
    const { world, target, object, results, pausing } = await edited(name, switches)
    for (const { percent } of canary.steps) {
      await pausing(percent)
      await world.clock.advance(2 * MINUTE - SECOND)
      expect([target.percent(), target.isCurrent()]).toEqual([percent, false])
    }
    await world.until(object, 'Ready')
    expect([target.isCurrent(), target.isClean(), refusals(world.calls())]).toEqual([true, true, []])
    expect(results()).toEqual(['Succeeded', 'Succeeded'])
    expect(world.events.filter((event) => event.type === 'drift')).toEqual([])
  })

  test('is rolled back by an alarm, and not tried again until there is a new revision', async () => {
    const { world, target, alarm, object, results, pausing } = await edited(name, switches)
    await pausing(50)
    await alarm.fire()
    await world.clock.until(() => target.percent() === undefined, 11 * SECOND)
    expect((await world.until(object, 'AlarmFired')).message).toContain('Alarm errors fired')
    await alarm.clear()
    await world.restart()
    world.forget()
    await world.clock.advance(5 * MINUTE)
    expect([target.isCurrent(), target.isClean(), world.writes()]).toEqual([false, true, []])

    await target.edit()
    await world.until(object, 'Ready')
    expect([target.isCurrent(), results()]).toEqual([true, ['Succeeded', 'Failed', 'Succeeded']])
  })

  test('starts again from the first step for a newer revision', async () => {
    const { world, target, object, results, pausing } = await edited(name, switches)
    await pausing(50)
    await target.edit()
    await pausing(7)
    await world.until(object, 'Ready')
    expect([target.isCurrent(), refusals(world.calls())]).toEqual([true, []])
    expect(results()).toEqual(['Succeeded', 'Superseded', 'Succeeded'])
  })

  test('is withdrawn before its resource is retained', async () => {
    const { world, target, object, pausing } = await edited(name, switches)
    await pausing(50)
    world.delete(target.object({ canary, deletionPolicy: 'Retain' }))
    await world.until(object, 'Deleted')
    expect([target.isCurrent(), target.percent(), refusals(world.calls())]).toEqual([false, undefined, []])
  })
})

describe.each(['alias', 'stage'])('a canary (%s)', (name) => {
  test('finishes a rollback that was interrupted, even if the alarm has cleared', async () => {
    const { world, target, alarm, object, pausing } = await edited(name)
    await pausing(7)
    await alarm.fire()
    const stop = world.sandbox.intercept(async ({ operation }) => {
      if (!operation.startsWith('Update')) return
      stop()
      await alarm.clear()
      return 'lose-request'
    })
    await world.until(object, 'AlarmFired')
    expect([target.isCurrent(), target.isClean()]).toEqual([false, true])
  })

  test('is held while an alarm is missing or unreadable, and says so', async () => {
    const { world, target, alarm, object, pausing } = await edited(name)
    await pausing(7)
    await alarm.remove()
    expect((await world.until(object, 'AlarmMissing')).message).toContain(
      'at 7%, because there is no alarm errors',
    )
    await world.clock.advance(3 * MINUTE)
    const stop = world.sandbox.intercept(({ operation }) =>
      operation === 'DescribeAlarms' ? 'deny' : undefined,
    )
    expect((await world.until(object, 'AlarmUnreadable')).message).toContain(
      'Allow cloudwatch:DescribeAlarms',
    )
    await alarm.aws.putCompositeAlarm({ AlarmName: 'errors', AlarmRule: 'ALARM(other)' })
    stop()
    await world.clock.advance(MINUTE)
    expect(target.percent()).toBe(7)
    await pausing(50)
  })

  test('does not start, nor blame the revision, while an alarm is already firing', async () => {
    const { world, target, alarm, object, pausing } = await edited(name)
    await alarm.fire()
    await world.until(object, 'AlarmAlreadyFiring')
    expect(target.isClean()).toBe(true)
    await alarm.clear()
    await pausing(7)
  })

  test.each([
    [false, 1],
    [true, 2],
  ])('resumes at the same step after a restart (memory lost: %s)', async (wipe, minutesLeft) => {
    const { world, target, object, pausing } = await edited(name)
    await pausing(50)
    await world.clock.advance(MINUTE)
    await world.restart({ wipe })
    world.forget()
    await world.clock.advance(minutesLeft * MINUTE - SECOND)
    expect([target.percent(), world.writes()]).toEqual([50, []])
    await world.clock.until(() => target.percent() !== 50, 15 * SECOND)
    await world.until(object, 'Ready')
    expect([target.isCurrent(), target.isClean()]).toEqual([true, true])
  })

  test('is cut short by removing it, and skipped when an earlier revision is pinned', async () => {
    const { world, target, alarm, object, pausing } = await edited(name)
    await pausing(7)
    await alarm.remove()
    await world.converge(target.object())
    expect([target.isCurrent(), target.isClean()]).toEqual([true, true])
    await world.converge(target.object({ canary, ...target.pin(world.status(object).history[1].revision) }))
    expect([target.isCurrent(), target.isClean()]).toEqual([false, true])
  })
})

describe('the canary of an alias', () => {
  async function served(spec) {
    const world = await createWorld()
    const fn = await createFunction(world)
    const alarm = await createAlarm(world)
    const object = fn.object({ canary, ...spec })
    await world.converge(object)
    return { world, fn, alarm, object }
  }

  test('is rolled back by an alarm while the promoted version still warms', async () => {
    const { world, fn, alarm, object } = await served({ provisionedConcurrency: 4 })
    await fn.upload('2')
    await world.clock.until(() => fn.alias().holding)
    await alarm.fire()
    await world.until(object, 'AlarmFired')
    expect([fn.code(), fn.alias().weights]).toEqual(['1', {}])
  })

  test('puts off a resize until its weight has gone', async () => {
    const { world, fn, object } = await served({ provisionedConcurrency: 4 })
    await fn.upload('2')
    await world.until(object, 'Warming')
    await world.converge(fn.object({ canary, provisionedConcurrency: 6 }))
    expect([fn.traffic().warm, refusals(world.calls())]).toEqual([{ 2: 6 }, []])
  })

  test('puts back a weight that somebody changed', async () => {
    const { world, fn, object } = await served()
    await fn.upload('2')
    await world.until(object, 'Canary')
    await fn.aws.updateAlias({ ...fn.live, RoutingConfig: { AdditionalVersionWeights: { 2: 0.9 } } })
    await world.clock.advance(11 * SECOND)
    expect(fn.traffic().shares).toEqual({ 1: 0.93, 2: 0.07 })
  })

  test('says why versions with different roles cannot share traffic', async () => {
    const { world, fn, object } = await served()
    await fn.configure({ Role: 'arn:aws:iam::123456789012:role/other' })
    expect((await world.until(object, 'CanaryImpossible')).message).toContain('differ in role')
    expect(refusals(world.calls())).toEqual([])
  })
})
