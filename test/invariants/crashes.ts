import assert from 'node:assert'
import { annotationsFor, requestFor } from '@evenkeel/core/hosting'
import { sample } from '../support/sample.ts'
import { HOUR, MINUTE, openWorld } from '../support/world.ts'

const DELETE = { deletionPolicy: 'Delete' }

/** For each: the revisions that come first, and then the change that is interrupted. */
export const SCENARIOS = {
  create: { before: [], revision: 1, ends: 'Ready' },
  release: { before: [1], revision: 2, ends: 'Ready' },
  rollback: { before: [1], revision: 'bad', ends: 'Stalled' },
  'manual rollback': { before: [1, 2], revision: 2, request: 'rollback', ends: 'Stalled' },
  adoption: { before: [], existing: true, revision: 1, spec: { adopt: true }, ends: 'Ready' },
  deletion: { before: [1, 2], revision: 2, spec: DELETE, deleting: true, ends: 'Deleted' },
}

/**
 * Writes and saves are numbered together, in order. The process dies at number `at`, once that has taken
 * effect, which is also just before the next. `how` is `stop`, `wipe` (the status goes too) or
 * `lose-response` (it lives on).
 */
async function play(
  subject,
  { before, existing, revision, spec, deleting, request, ends },
  { at = -1, how = 'stop' } = {},
) {
  const world = await openWorld({
    kind: subject.kind,
    engine: { sweep: subject.kind === 'EdgeFunction' && deleting, deletionGrace: MINUTE },
  })
  try {
    const scene = await subject.arrange(world)
    const bystander = await scene.bystander()
    if (existing) await scene.existing()
    for (const earlier of before) {
      await scene.prepare(earlier)
      await world.converge(scene.object(earlier, spec))
    }
    await world.clock.advance(MINUTE)
    const untouched = bystander()

    const points = []
    let dead = false
    world.sandbox.intercept((call) => {
      if (call.accessKeyId === 'sandbox') return undefined
      if (dead) return 'lose-request'
      if (!call.write || points.push(call.operation) !== at) return undefined
      dead = how !== 'lose-response'
      return 'lose-response'
    })
    world.onSave = (object, status) => {
      if (!dead && points.push('save') === at) {
        world.stored.set(`${object.kind}/${object.name}`, status)
        dead = true
      }
      if (dead) throw new Error('The process is dead')
    }

    const object = scene.object(revision, spec)
    await scene.prepare(revision)
    if (request) {
      object.metadata.annotations = annotationsFor(requestFor(request, world.status(object), { at: 'once' }))
    }
    world.set(object, deleting)
    async function liveUntil(condition, limit) {
      await world.clock.until(() => dead || condition(), limit)
      if (!dead) return
      await world.clock.run(
        world.restart({ wipe: how === 'wipe' }).then(() => {
          dead = false
        }),
      )
      await world.clock.until(condition, limit)
    }
    await liveUntil(() => points.length > 0 && world.report(object)?.state === ends, 2 * HOUR)
    // Time for pruning, for a rollback to finish, and for replicas to go.
    const rest = deleting ? 5 * HOUR : 5 * MINUTE
    const rested = world.clock.now() + rest
    await liveUntil(() => world.clock.now() >= rested, rest)
    assert.equal(bystander(), untouched)
    return {
      points,
      history: world.status(object)?.history?.map(({ result }) => result),
      end: { state: world.report(object).state, serving: scene.serving(), ...scene.leftovers() },
    }
  } finally {
    await world.clock.run(world.close())
  }
}

/** Interrupts a scenario at each point, and returns the number of runs and those that ended differently. */
export async function crashEverywhere(subject, scenario) {
  const { points, end, history } = await play(subject, scenario)
  const possible = points.flatMap((point, index) =>
    (point === 'save' ? ['stop'] : ['stop', 'wipe', 'lose-response']).map((how) => ({
      at: index + 1,
      how,
      point,
    })),
  )
  const crashes = sample(possible, 2, [subject.name, ...points])
  const failures = []
  for (const crash of crashes) {
    try {
      const interrupted = await play(subject, scenario, crash)
      assert.deepStrictEqual(interrupted.end, end)
      if (crash.how !== 'wipe') assert.deepStrictEqual(interrupted.history, history)
    } catch (error) {
      failures.push(`${crash.how} at ${crash.at} (${crash.point}): ${error.message}`)
    }
  }
  return { runs: crashes.length, end, failures }
}
