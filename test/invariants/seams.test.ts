import { describe, expect, test } from 'vitest'
import { createAlarm } from '../scenes/concurrency-alias/functions.ts'
import { createWorld, HOUR, MINUTE, SECOND } from '../support/index.ts'
import { takingTurns } from '../support/sample.ts'
import { fromSettings, OBSTACLES, settings } from './obstacles.ts'
import { subjects } from './subjects.ts'
import { Trial } from './trial.ts'

// Where two features meet. The invariants look on here too, so each test says only what is particular to it.

const some = takingTurns()

const keys = (stringData) => ({ kind: 'Secret', metadata: { name: 'keys' }, stringData })
const fromKeys = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'key' } } }]

/** For each: what the spec has and reads at first, and what then goes wrong. */
const BREAKAGES = {
  'a ConfigMap key is removed': {
    spec: { vars: fromSettings('colour') },
    sources: [settings({ colour: 'blue' })],
    obstacle: { beside: [settings({ color: 'blue' })], reason: 'WaitingForVariable', unusable: true },
  },
  "a Secret's key is removed": {
    spec: { vars: fromKeys },
    sources: [keys({ key: 'correct-horse-battery' })],
    obstacle: { beside: [keys({})], reason: 'WaitingForVariable', unusable: true, seals: true },
  },
  'account is mistyped': { obstacle: OBSTACLES['a mistyped account'] },
}

const STALLED_DEPENDENCY = OBSTACLES['a stalled dependency']

/** A trial in which each of this many revisions has been released. */
async function released(subject, count = 1, { spec = {}, sources = [] } = {}) {
  const world = await createWorld({ kind: subject.kind })
  const trial = await Trial.open(world, subject, { spec })
  for (const source of sources) world.set(source)
  while (trial.edits < count) await release(trial)
  return trial
}

async function release(trial) {
  await trial.edit()
  const isDone = () => trial.report?.state === 'Ready' && trial.scene.serving() === trial.revision
  expect(await trial.watch(isDone, HOUR), JSON.stringify(trial.report)).toBe(true)
}

/** The revision that serves, if AWS routes to no other. */
const alone = ({ scene }) =>
  scene.routed().every((each) => each === scene.serving()) ? scene.serving() : 'mixed'

/** Starts a release that is going to fail, and stops in the middle of it. */
async function startFailing(trial) {
  await trial.edit(trial.subject.canaries ? undefined : 'bad')
  await trial.midRelease()
  expect(trial.scene.routed()).toContain(trial.revision)
}

async function rejectByAlarm(trial) {
  await startFailing(trial)
  await trial.soundAlarm()
  await trial.rest()
  expect([trial.report.reason, alone(trial)]).toEqual(['AlarmFired', 1])
}

/** Without a canary, a stage moves in one call. */
const hasMiddle = ({ kind, canaries }) => canaries || kind !== 'ApiDeployment'

describe.each(some(subjects.filter(hasMiddle)))('$name', (subject) => {
  test.each(Object.keys(BREAKAGES))(
    'goes back although %s in mid-release, also across a restart',
    async (name) => {
      const { obstacle, sources = [], spec } = BREAKAGES[name]
      const trial = await released(subject, 0, { spec, sources })
      for (const restarts of [false, true]) {
        await release(trial)
        const good = trial.revision
        await startFailing(trial)
        trial.obstruct(obstacle)
        if (restarts) await trial.restart()
        await trial.pass(15 * SECOND)
        await trial.soundAlarm()
        await trial.rest()
        if (trial.excuseFor('unblocked')) return
        expect([trial.report.reason, alone(trial)]).toEqual([obstacle.reason, good])
        if (trial.excuseFor('durable')) return

        // It is not forgotten either, once the spec is whole again.
        const mended = trial.world.clock.now()
        for (const source of sources) trial.world.set(source)
        trial.obstruct(undefined)
        await trial.rest()
        const { events } = trial.world
        const tries = events.filter(({ type, at }) => type === 'release' && at > mended)
        expect([trial.report.state, tries]).toEqual(['Stalled', []])
      }
    },
  )
})

describe.each(some(subjects.filter(({ canaries }) => canaries)))('$name', (subject) => {
  test('keeps watching an alarm whose name is mistyped in mid-canary', async () => {
    const world = await createWorld({ kind: subject.kind })
    const [scene, alarm] = [await subject.arrange(world), await createAlarm(world)]
    const object = (revision, name) =>
      scene.object(revision, { canary: { steps: [{ percent: 10, pause: '1h' }], alarms: [name] } })
    await world.converge(object(1, 'errors'))
    await scene.prepare(2)
    await world.converge(object(2, 'errors'), 'Canary')
    await world.clock.advance(MINUTE)
    await world.converge(object(2, 'erorrs'), 'AlarmMissing')
    await alarm.fire()
    await world.until(object(2, 'erorrs'), 'AlarmFired', 10 * MINUTE)
    expect(scene.routed()).toEqual([1])
  })

  test('remembers an alarm that fired and cleared while it was suspended, and rolls back on resuming', async () => {
    const trial = await released(subject)
    await startFailing(trial)
    trial.suspend()
    const since = trial.world.clock.now() + 1
    await trial.soundAlarm()
    await trial.restart()
    await trial.pass(5 * MINUTE)
    expect([trial.scene.canary(), trial.witness.writesSince(since)]).toEqual([2, []])
    trial.suspend(false)
    await trial.rest()
    expect([trial.report.reason, alone(trial)]).toEqual(['AlarmFired', 1])
  })

  test('does not count an outage towards a pause', async () => {
    const trial = await released(subject)
    await trial.edit()
    await trial.midRelease()
    await trial.restart({ after: HOUR })
    await trial.pass(30 * SECOND)
    expect(trial.scene.canary()).toBe(2)
    await trial.rest()
    expect(trial.tally.watched).toBe(1)
  })

  test('keeps a rejection through a lost status and an old request, until there is a new one', async () => {
    const trial = await released(subject)
    trial.request()
    await rejectByAlarm(trial)
    await trial.restart({ wipe: true })
    await trial.rest()
    expect([trial.report.state, trial.tally.durable]).toEqual(['Stalled', 1])
    trial.request()
    await trial.rest()
    expect(alone(trial)).toBe(2)
  })

  test('keeps a rejection through another apply, until one says retry', async () => {
    const trial = await released(subject)
    await rejectByAlarm(trial)
    const since = trial.world.clock.now()
    expect(await trial.apply()).toMatchObject({
      result: 'stalled',
      message: expect.stringContaining('evenkeel retry'),
    })
    expect(trial.witness.writesSince(since)).toEqual([])
    expect(await trial.apply({ retry: true })).toMatchObject({ result: 'done', serving: 2 })
  })
})

describe.each(some(subjects))('$name', (subject) => {
  test('keeps out a revision that never took traffic through a lost status and an old request, and tries it at each apply', async () => {
    const trial = await released(subject)
    trial.request()
    await trial.pass(SECOND)
    await trial.edit('bad')
    await trial.rest()
    const { reason } = trial.report
    await trial.restart({ wipe: true })
    await trial.rest()
    expect(trial.tally.durable).toBe(1)

    const since = trial.world.clock.now()
    const again = await trial.apply()
    const tries = trial.witness.writesSince(since).filter((operation) => !/tagResource/i.test(operation))
    expect(tries).not.toEqual([])
    expect([again.result, again.reason, alone(trial)]).toEqual(['stalled', reason, 1])
  })

  test('ships nothing past a stalled dependency, even on request, and stalls at the progress deadline', async () => {
    const trial = await released(subject, 1, { spec: { progressDeadline: '10m' } })
    trial.obstruct(STALLED_DEPENDENCY)
    await trial.pass(SECOND)
    const since = trial.world.clock.now()
    await trial.edit()
    trial.request()
    await trial.pass(9 * MINUTE)
    expect(trial.report).toMatchObject({ state: 'Reconciling', reason: 'WaitingForDependency' })
    await trial.pass(3 * MINUTE)
    expect([trial.report.state, trial.witness.writesSince(since), alone(trial)]).toEqual(['Stalled', [], 1])
  })

  test('lets the later of two overlapping applies win', async () => {
    const trial = await released(subject)
    const since = trial.world.clock.now()
    // Two runs of an alias want different things only if one pins.
    const { earlier, later } = await trial.overlap({
      change: subject.pins && hasMiddle(subject) ? () => trial.pinEarlier() : undefined,
      // A stack takes no mark during an update, so an earlier run that has started one sees it through.
      late: hasMiddle(subject) && subject.kind !== 'Stack',
    })
    expect(later).toMatchObject({ result: 'done', serving: trial.revision })
    expect(earlier, earlier.message).toMatchObject({ result: 'stalled', reason: 'Superseded' })
    expect(trial.witness.writesSince(since).length).toBeLessThan(25)
  })
})

describe.each(some(subjects.filter(({ pins }) => pins)))('$name', (subject) => {
  test.each(Object.keys(OBSTACLES))('follows a pin in spite of %s', async (name) => {
    const trial = await released(subject, 2)
    trial.obstruct(OBSTACLES[name])
    await trial.pass(SECOND)
    trial.pinEarlier()
    await trial.rest()
    expect([...new Set(trial.scene.routed())]).toEqual([1])
    trial.obstruct(undefined)
    await trial.rest()
    expect([trial.report.state, alone(trial)]).toEqual(['Ready', 1])
  })
})

describe.each(some(subjects.filter(({ name, kind }) => name === kind)))('$name', (subject) => {
  test.each([
    ['a mistyped dependsOn', { dependsOn: [{ kind: 'Stack', name: 'netwrok' }] }, 'Stack/netwrok'],
    ['a missing ConfigMap', { vars: fromSettings('colour') }, 'ConfigMap settings'],
    ...(subject.kind === 'ConcurrencyAlias'
      ? [['a missing function', { functionName: 'absent' }, 'absent']]
      : []),
  ])('stalls at the progress deadline over %s, and names it', async (_, spec, missing) => {
    const trial = await released(subject, 0, { spec: { progressDeadline: '5m', ...spec } })
    await trial.edit()
    await trial.pass(4 * MINUTE)
    expect(trial.report.state).toBe('Reconciling')
    await trial.pass(2 * MINUTE)
    expect(trial.report).toMatchObject({ state: 'Stalled', message: expect.stringContaining(missing) })
    expect(trial.world.writes()).toEqual([])
  })
})

describe.each(some(subjects.filter(({ name, kind, pins }) => name === kind && pins)))('$name', (subject) => {
  test('can return to the oldest revision in its history, after pruning', async () => {
    const trial = await released(subject, 13)
    // An edge function's version goes only once its replicas have.
    trial.spec = { interval: '1h' }
    trial.declare()
    await trial.pass(4 * HOUR)
    if (subject.kind === 'EdgeFunction') await trial.world.sweep()
    await trial.rest()
    const { stables } = trial.witness
    expect(trial.scene.revisionOf(stables.at(-1).ref)).toBeUndefined()
    trial.pinEarlier(stables.find(({ ref }) => ref === trial.history.at(-1).revision))
    await trial.rest()
    expect([trial.report.state, alone(trial)]).toEqual(['Ready', 4])
  })
})
