import { apply } from '@evenkeel/core'
import { describe, expect, test } from 'vitest'
import { HOUR, MINUTE, SECOND } from '../support/index.ts'
import { takingTurns } from '../support/sample.ts'
import { OBSTACLES } from './obstacles.ts'
import { arrange, inCluster, inPipeline, plain, subjectOf, WAYS } from './people.ts'
import { subjects } from './subjects.ts'

// What people can do to a release, for every kind, through annotations and through one-shot runs.

const some = takingTurns()

const STEPS = [
  { percent: 10, pause: 'manual' },
  { percent: 50, pause: '1h' },
]

describe.each(WAYS)('$way', ({ open }) => {
  describe.each(some(subjects.filter(({ pins }) => pins)))('$name', (subject) => {
    test('a rollback outlasts a re-apply and a lost status, until the spec is corrected', async () => {
      const { scene, user, refs, routed } = await arrange(subject, open, 2)
      const back = await user.ask('rollback', { by: 'ada' })
      expect(back).toMatchObject({ state: 'Stalled', reason: 'ManualRollback', answer: { accepted: true } })
      expect(back.result ?? 'done').toBe('done')
      expect([scene.serving(), routed(), back.revisions.stable]).toEqual([1, [1], refs[1]])
      expect(back.history.slice(0, 2)).toMatchObject([
        { revision: refs[1], result: 'Succeeded', by: 'ada' },
        { revision: refs[2], result: 'RolledBack', by: 'ada' },
      ])

      for (const again of [() => user.apply(2), () => user.forget()]) {
        expect([(await again()).reason, routed()]).toEqual(['ManualRollback', [1]])
      }
      expect([(await user.apply(3)).state, scene.serving()]).toEqual(['Ready', 3])
      // The one that was rolled back is no place to return to.
      await user.ask('rollback')
      expect([scene.serving(), routed()]).toEqual([1, [1]])
      expect([(await user.apply(1)).state, scene.serving()]).toEqual(['Ready', 1])
    })
  })

  describe.each(some(plain.filter(({ pins }) => pins)))('$name', (subject) => {
    test('a second rollback goes no further, unless it says where', async () => {
      const { scene, user, refs } = await arrange(subject, open, 3)
      await user.ask('rollback')
      const twice = await user.ask('rollback')
      expect(twice.answer).toMatchObject({
        accepted: false,
        message: expect.stringContaining(`--to ${refs[1]}`),
      })
      expect([twice.result ?? 'refused', scene.serving()]).toEqual(['refused', 2])
      expect((await user.ask('rollback', { to: 'nonsense' })).answer.accepted).toBe(false)

      await user.ask('rollback', { to: refs[1] })
      expect([(await user.forget()).reason, scene.serving()]).toEqual(['ManualRollback', 1])
    })

    test('a revision that is retried after a rollback is a step forward, and needs its approval', async () => {
      const { scene, user } = await arrange(subject, open, 2)
      await user.apply(2, { approval: 'Manual' })
      await user.ask('rollback')
      expect([(await user.ask('retry')).reason, scene.serving()]).toEqual(['WaitingForApproval', 1])
      expect([(await user.ask('promote')).state, scene.serving()]).toEqual(['Ready', 2])
    })

    test('nothing holds a rollback: no pause, freeze, approval or dependency', async () => {
      const { world, scene, user } = await arrange(subject, open, 2)
      const freeze = [{ schedule: '* * * * *', duration: '1h' }]
      await user.ask('pause')
      await user.apply(2, { freeze, approval: 'Manual', dependsOn: [{ kind: 'Stack', name: 'missing' }] })
      world.forget()
      const asked = world.clock.now()
      await user.ask('rollback')
      expect(scene.serving()).toBe(1)
      const moved = world.events.find(
        ({ type, reason }) => type === 'write' && /RollingBack|Repointing/.test(reason),
      )
      expect(moved.at - asked).toBeLessThan(10 * SECOND)
    })
  })

  describe.each(some(plain))('$name', (subject) => {
    test('each release waits for its own approval, and the history says whose', async () => {
      const { scene, user } = await arrange(subject, open, 0)
      const manual = { approval: 'Manual' }
      for (const revision of [1, 2]) {
        const waiting = await user.apply(revision, manual)
        expect(waiting).toMatchObject({ reason: 'WaitingForApproval', release: { waitsFor: 'approval' } })
        expect([waiting.result ?? 'stalled', scene.serving() ?? 0]).toEqual(['stalled', revision - 1])
        const done = await user.ask('promote', { by: 'ada', source: `commit-${revision}` })
        expect([done.state, done.release, scene.serving()]).toEqual(['Ready', undefined, revision])
        expect(done.history[0]).toMatchObject({
          result: 'Succeeded',
          by: 'ada',
          source: `commit-${revision}`,
        })
      }
      expect((await user.apply(2, manual)).state).toBe('Ready')
      expect((await user.ask('promote')).answer.accepted).toBe(false)
    })

    test('a freeze holds a release until it ends, or a person passes it', async () => {
      const { world, scene, user } = await arrange(subject, open, 1)
      const from = new Date(world.clock.now()).toISOString()
      const frozen = (hours) => ({
        freeze: [{ from, to: new Date(Date.parse(from) + hours * HOUR).toISOString() }],
      })
      expect([(await user.apply(2, frozen(1))).reason, scene.serving()]).toEqual(['Frozen', 1])
      await world.clock.advance(HOUR)
      expect([(await user.apply(2, frozen(1))).state, scene.serving()]).toEqual(['Ready', 2])

      expect((await user.apply(3, frozen(99))).message).toContain('promote --full')
      expect([(await user.ask('promote')).reason, scene.serving()]).toEqual(['Frozen', 2])
      expect([(await user.ask('promote', { full: true })).state, scene.serving()]).toEqual(['Ready', 3])
    })
  })

  describe.each(some(plain.filter(({ pins }) => pins)))('$name', (subject) => {
    test('a pause holds the next release, also without a status, until it is resumed', async () => {
      const { scene, user } = await arrange(subject, open, 1)
      const paused = await user.ask('pause', { by: 'ada' })
      expect([paused.result ?? 'done', paused.paused]).toEqual(['done', expect.anything()])
      expect((await user.apply(2)).reason).toBe('Paused')
      expect([(await user.forget()).reason, scene.serving()]).toEqual(['Paused', 1])
      const resumed = await user.ask('resume')
      expect([resumed.state, resumed.paused, scene.serving()]).toEqual(['Ready', undefined, 2])
    })
  })

  describe.each(some(subjects.filter(({ canaries }) => canaries)))('$name', (subject) => {
    const manual = { canary: { steps: [STEPS[0], { ...STEPS[1], pause: 'manual' }] } }

    test('a promotion passes one manual step, and a full one all that are left', async () => {
      const { scene, user, routed } = await arrange(subject, open, 1)
      const at = (percent, step) => ({
        reason: 'WaitingForApproval',
        release: { percent, step, waitsFor: 'step' },
      })
      expect(await user.apply(2, manual)).toMatchObject(at(10, 1))
      expect(await user.forget()).toMatchObject(at(10, 1))
      expect(await user.ask('promote')).toMatchObject(at(50, 2))
      expect([(await user.ask('promote')).state, routed()]).toEqual(['Ready', [2]])

      await user.apply(3, { canary: { steps: STEPS } })
      expect([(await user.ask('promote', { full: true })).state, scene.serving()]).toEqual(['Ready', 3])
    })

    test('a rollback ends a canary that is paused, and its revision stays out', async () => {
      const { user, routed } = await arrange(subject, open, 1)
      await user.apply(2, manual)
      await user.ask('pause')
      expect([(await user.ask('promote')).reason, routed()]).toEqual(['Paused', [1, 2]])
      expect([(await user.ask('rollback')).reason, routed()]).toEqual(['ManualRollback', [1]])
      await user.ask('resume')
      expect([(await user.forget()).reason, routed()]).toEqual(['ManualRollback', [1]])
    })
  })

  test('a Stack that has finished says what to do instead', async () => {
    const { scene, user } = await arrange(subjectOf('Stack'), open, 2)
    const { answer } = await user.ask('rollback')
    expect([answer.accepted, answer.message, scene.serving()]).toEqual([
      false,
      expect.stringContaining('git revert'),
      2,
    ])
  })
})

describe.each(some(plain))('$name', (subject) => {
  test('a late promotion passes no newer revision, and a restored one passes none', async () => {
    const { scene, user } = await arrange(subject, inCluster, 1)
    await user.apply(2, { approval: 'Manual' })
    const late = user.draft('promote')
    await user.apply(3, { approval: 'Manual' })
    expect((await user.send(late)).accepted).toBe(false)
    expect([(await user.forget()).reason, scene.serving()]).toEqual(['WaitingForApproval', 1])
  })
})

describe.each(some(plain.filter(({ pins }) => pins)))('$name', (subject) => {
  test('a late rollback leaves a newer revision alone, and so does a restored one', async () => {
    const { scene, user } = await arrange(subject, inCluster, 2)
    const late = user.draft('rollback')
    await user.apply(3)
    expect((await user.send(late)).accepted).toBe(false)
    await user.ask('rollback')
    await user.ask('retry')
    expect([(await user.forget()).state, scene.serving()]).toEqual(['Ready', 3])
  })

  test('a cluster rolls back although the spec cannot be used', async () => {
    const { scene, user } = await arrange(subject, inCluster, 2)
    await user.apply(2, OBSTACLES['a mistyped account'].spec)
    await user.ask('rollback')
    await user.apply(2)
    expect([(await user.forget()).reason, scene.serving()]).toEqual(['ManualRollback', 1])
  })

  test.each([
    ['a variable is not given', 2, { vars: [{ name: 'IMAGE' }], interval: 'soon' }],
    ['the files are older', 1, {}],
    ['the files are newer', 3, {}],
  ])('a one-shot rollback releases nothing and holds, although %s', async (_, revision, spec) => {
    const { world, scene, user, routed } = await arrange(subject, inPipeline, 2)
    const { result, objects } = await world.steer('rollback', scene.object(revision, spec))
    expect([result, scene.serving()], objects[0].message).toEqual(['done', 1])
    expect([(await user.apply(2)).reason, routed()]).toEqual(['ManualRollback', [1]])
  })

  test('a one-shot rollback that is cut short at any write is finished by the next apply', async () => {
    for (let writes = 1, finished = false; !finished; writes++) {
      const { world, scene, user, routed } = await arrange(subject, inPipeline, 2)
      const cut = new AbortController()
      let made = 0
      const onEvent = ({ type }) => type === 'write' && ++made === writes && cut.abort()
      finished = await world
        .steer('rollback', scene.object(2), { onEvent, signal: cut.signal })
        .catch(() => false)
      expect([(await user.apply(2)).reason, scene.serving(), routed()]).toEqual(['ManualRollback', 1, [1]])
    }
  })
})

describe.each(some(subjects.filter(({ kind, canaries }) => canaries || kind !== 'ApiDeployment')))(
  '$name',
  (subject) => {
    test('a rollback ends the release under way, and the revision stays out without a status', async () => {
      const { world, scene, user, routed } = await arrange(subject, inCluster, 1)
      await user.declare(2)
      await world.clock.until(() => user.now().release?.phase === 'Progressing', HOUR)
      const back = await user.ask('rollback', { by: 'ada' })
      expect([back.reason, back.history[0].result, routed()]).toEqual(['ManualRollback', 'RolledBack', [1]])
      await world.stop()
      expect((await world.apply(scene.object(2))).objects[0].reason).toBe('ManualRollback')
      expect([scene.serving(), routed()]).toEqual([1, [1]])
    })

    test('a one-shot rollback takes over from an apply that is still running', async () => {
      const { world, scene, user, routed } = await arrange(subject, inPipeline, 1)
      await scene.prepare(2)
      let phase
      const onEvent = ({ type, reason }) => {
        if (type === 'status' && /^(Canary|Warming|RollingOut|Deploying|Updating)/.test(reason))
          phase = reason
      }
      const running = apply(scene.object(2), { ...world.options, onEvent })
      await world.clock.until(() => phase && routed().includes(2), HOUR)
      await world.clock.advance(2 * SECOND)
      const back = await user.ask('rollback')
      expect([back.result, (await world.clock.run(running)).result], back.message).toEqual([
        'done',
        'stalled',
      ])
      expect([(await user.apply(2)).reason, scene.serving(), routed()]).toEqual(['ManualRollback', 1, [1]])
    })
  },
)

test('a Reconciler takes the same requests, and its pause outlasts it', async () => {
  const { world, scene } = await arrange(subjectOf('ConcurrencyAlias'), inCluster, 2)
  const object = scene.object(2)
  expect(await world.request('rollback', object, { by: 'ada' })).toMatchObject({ accepted: true })
  await world.until(object, 'ManualRollback')
  await world.request('pause', object)
  await world.request('retry', object)
  await world.clock.advance(MINUTE)
  await world.restart({ wipe: true })
  expect([(await world.until(object, 'Paused')).state, scene.serving()]).toEqual(['Reconciling', 1])
  await world.request('resume', object)
  await world.until(object, 'Ready')
  expect(scene.serving()).toBe(2)
})

test("an account's freeze holds what an edit in AWS would release, and no promotion passes it", async () => {
  const { world, scene } = await arrange(subjectOf('ConcurrencyAlias'), inPipeline, 1)
  const freeze = [{ schedule: '0 0 * * *', duration: '24h', timeZone: 'Asia/Tokyo' }]
  const account = {
    kind: 'AwsAccount',
    metadata: { name: 'prod' },
    spec: { namespaces: ['default'], freeze },
  }
  const manifests = [account, scene.object(1, { account: 'prod' })]
  await scene.prepare(2)
  for (const { objects } of [
    await world.apply(manifests),
    await world.steer('promote', manifests, { full: true }),
  ]) {
    expect(objects[0]).toMatchObject({
      reason: 'Frozen',
      message: expect.stringContaining('AwsAccount prod'),
    })
  }
  expect(scene.serving()).toBe(1)
})

test('a stage that waits for a trigger stays Stalled after a rollback, until the trigger is put back', async () => {
  const { scene, user } = await arrange(subjectOf('ApiDeployment'), inPipeline, 0)
  const on = (build) => ({ release: 'OnTrigger', triggers: { build } })
  await user.apply(1, on('a'))
  await user.apply(2, on('b'))
  await user.ask('rollback')
  expect([(await user.apply(2, on('b'))).reason, scene.serving()]).toEqual(['ManualRollback', 1])
  expect([(await user.apply(1, on('a'))).state, scene.serving()]).toEqual(['Ready', 1])
})
