import { describe, expect, test } from 'vitest'
import { createAlarm } from '../scenes/concurrency-alias/functions.ts'
import { on } from '../scenes/edge-function/edge.ts'
import { createWorld, HOUR, MINUTE } from '../support/index.ts'
import { takingTurns } from '../support/sample.ts'
import { fromSettings } from './obstacles.ts'
import { subjects } from './subjects.ts'

// The history as AWS alone has it.

const some = takingTurns()

const COMMIT = '9f2c4e1a7b3d5f60819a2b3c4d5e6f708192a3b4'
const BUILD = 'https://github.com/acme/shop/actions/runs/1234567890'

const told = (history) => history.map(({ revision, result }) => [revision, result])

async function arrange(subject) {
  const world = await createWorld({ kind: subject.kind })
  const scene = await subject.arrange(world)
  /** Gives what the run called its revision. */
  async function release(revision, options = {}) {
    await scene.prepare(revision)
    const { objects } = await world.apply(scene.object(revision), options)
    return objects[0].history[0]?.revision
  }
  async function read(object = scene.object(1), options = {}) {
    world.forget()
    const { result, objects } = await world.history(object, options)
    expect(world.writes()).toEqual([])
    return { result, ...objects[0] }
  }
  return { world, scene, release, read }
}

describe.each(some(subjects))('$name', (subject) => {
  test('lists the releases of earlier runs with their sources, and says which serves', async () => {
    const { world, scene, release, read } = await arrange(subject)
    expect(await read()).toMatchObject({ result: 'done', reason: 'NotFound', serving: [], history: [] })
    const first = await release(1, { source: COMMIT })
    await world.clock.advance(MINUTE)
    const second = await release(2, { source: BUILD })
    world.forget()
    expect([await release(2, { source: 'a commit with the same content' }), world.writes()]).toEqual([
      undefined,
      [],
    ])

    const { result, serving, history } = await read(scene.object(2))
    expect([result, serving]).toEqual(['done', [second]])
    expect(history).toMatchObject([
      { revision: second, result: 'Succeeded', source: BUILD },
      { revision: first, result: 'Succeeded', source: COMMIT },
    ])
    expect(history[0].startedAt > history[1].startedAt).toBe(true)
    expect(world.calls().length).toBeLessThanOrEqual(5)
  })
})

describe.each(some(subjects.filter(({ name, kind }) => name === kind)))('$name', (subject) => {
  test('says who approved each release', async () => {
    const { world, scene, release, read } = await arrange(subject)
    await release(1)
    for (const [revision, by] of [
      [2, 'ana@example.com'],
      [3, 'Bo'],
    ]) {
      await scene.prepare(revision)
      const { result, objects } = await world.steer(
        'promote',
        scene.object(revision, { approval: 'Manual' }),
        { by },
      )
      expect(result, objects[0].message).toBe('done')
    }
    expect((await read()).history.map(({ by }) => by)).toEqual(['Bo', 'ana@example.com', undefined])
  })

  test('needs no variable but those that name the resource, and reads no other', async () => {
    const { world, scene, release, read } = await arrange(subject)
    await release(1)
    const [whole, calls] = [await read(), world.calls().length]
    const output = { name: 'OUTPUT', valueFrom: { stackOutputRef: { stackName: 'other', key: 'Url' } } }
    const vars = [{ name: 'IMAGE' }, { name: 'REGION' }, output, ...fromSettings('absent')]
    const edge = subject.kind === 'EdgeFunction' && { associations: [on('$(IMAGE)')] }
    const object = scene.object(1, {
      ...edge,
      vars,
      region: '$(REGION)',
      interval: '$(IMAGE)$(OUTPUT)$(VALUE)',
    })
    expect(await read(object, { vars: { REGION: whole.region } })).toEqual(whole)
    expect(world.calls()).toHaveLength(calls)
    await expect(read(object)).rejects.toThrow('--var REGION=')
  })
})

// A stage's bad revision is refused before it is a deployment, so no history lists it.
describe.each(some(subjects.filter(({ name, kind }) => name === kind && kind !== 'ApiDeployment')))(
  '$name',
  (subject) => {
    test('lists a revision that was rejected, and keeps its source as text', async () => {
      const { release, read } = await arrange(subject)
      const source = 'aws:ü owner=x @. +41'
      const [good, bad] = [await release(1), await release('bad', { source })]
      const { history, serving } = await read()
      expect(serving).toEqual([good])
      expect(told(history)).toEqual([
        [bad, 'Failed'],
        [good, 'Succeeded'],
      ])
      expect(history.map((each) => each.source)).toEqual([source, undefined])
    })
  },
)

describe.each(some(subjects.filter(({ canaries }) => canaries)))('$name', (subject) => {
  test('has two revisions serving in a canary, and lists the new one once an alarm has rejected it', async () => {
    const { world, scene, release, read } = await arrange(subject)
    const [alarm, stable] = [await createAlarm(world), await release(1)]
    const object = scene.object(2, { canary: { steps: [{ percent: 10, pause: '1h' }], alarms: ['errors'] } })
    await scene.prepare(2)
    world.set(object)
    await world.clock.until(() => scene.canary() === 2, HOUR)
    const { serving, history } = (await world.history(object)).objects[0]
    expect([serving, told(history)]).toEqual([[stable, expect.any(String)], [[stable, 'Succeeded']]])

    await alarm.fire()
    await world.until(object, 'Stalled')
    await world.clock.advance(MINUTE)
    expect(await read(object)).toMatchObject({
      serving: [stable],
      history: [
        { revision: serving[1], result: 'Failed', summary: 'Failed under traffic' },
        { revision: stable },
      ],
    })
  })
})

describe.each(some(subjects.filter(({ name, kind, pins }) => name === kind && pins)))('$name', (subject) => {
  test('says who rolled back, and does not offer what they left', async () => {
    const { world, scene, release, read } = await arrange(subject)
    const [first, second] = [await release(1), await release(2, { source: COMMIT })]
    const { result, objects } = await world.steer('rollback', scene.object(2), { by: 'ana' })
    expect(result, objects[0].message).toBe('done')
    expect(await read()).toMatchObject({
      serving: [first],
      history: [
        { revision: second, result: 'RolledBack', by: 'ana', source: COMMIT },
        { revision: first, result: 'Succeeded' },
      ],
    })
  })
})

describe.each(some(subjects.filter(({ name, kind }) => name === kind)))('$name', (subject) => {
  test('gets its history back after a restore, and reads it only that once', async () => {
    const world = await createWorld({ kind: subject.kind })
    const scene = await subject.arrange(world)
    for (const revision of [1, 2]) {
      await scene.prepare(revision)
      world.set(scene.object(revision))
      await world.clock.until(() => world.status(scene.object(1))?.history?.length === revision, HOUR)
    }
    const object = scene.object(2)
    async function callsOfACheck() {
      await world.clock.advance(3 * MINUTE)
      world.forget()
      await world.clock.advance(MINUTE)
      return world.calls().map(({ operation }) => operation)
    }
    const before = [told(world.status(object).history), (await callsOfACheck()).sort()]

    await world.restart({ wipe: true })
    await world.until(object, 'Ready')
    expect([world.writes(), world.events.filter(({ type }) => type === 'release')]).toEqual([[], []])
    expect([told(world.status(object).history), (await callsOfACheck()).sort()]).toEqual(before)
  })
})
