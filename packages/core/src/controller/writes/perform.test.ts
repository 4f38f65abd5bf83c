import { describe, expect, test } from 'vitest'
import { plain, subjectOf } from '../../../../../test/invariants/people.ts'
import { web } from '../../../../../test/scenes/ecs-service/services.ts'
import { createWorld, HOUR, MINUTE } from '../../../../../test/support/index.ts'

/** `steps` has each save and the name of each write, in order. */
async function recording(subject, options) {
  const world = await createWorld({ kind: subject.kind, ...options })
  const scene = await subject.arrange(world)
  const steps = []
  world.onSave = () => void steps.push('save')
  world.sandbox.intercept(({ accessKeyId, write, operation }) => {
    if (write && accessKeyId !== 'sandbox') steps.push(operation)
  })
  async function release(revision) {
    await scene.prepare(revision)
    steps.length = 0
    world.set(scene.object(revision))
    await world.clock.until(() => scene.serving() === revision, HOUR)
    await world.until(scene.object(revision), 'Ready')
  }
  return { world, scene, steps, release }
}

const unsaved = (steps) => steps.filter((step, index) => step !== 'save' && steps[index - 1] !== 'save')

const SHIFTS = {
  ApiDeployment: 'UpdateStage',
  ConcurrencyAlias: 'UpdateAlias',
  EcsService: 'UpdateService',
  EdgeFunction: 'UpdateDistribution',
  Stack: 'ExecuteChangeSet',
}

describe.each(plain)('$name', (subject) => {
  test('in the library, no write is made before a save', async () => {
    const { steps, release } = await recording(subject, { savesSparingly: false })
    await release(1)
    expect([steps.length > 2, unsaved(steps)]).toEqual([true, []])
  })

  test('a host that saves sparingly still saves before the first write, and before traffic leaves a revision', async () => {
    const { steps, release } = await recording(subject)
    await release(1)
    expect(steps[0]).toBe('save')
    await release(2)
    expect(steps[steps.indexOf(SHIFTS[subject.kind]) - 1]).toBe('save')
  })
})

test('a task is saved before it is started, although it only prepares a revision', async () => {
  const { world, steps } = await recording(subjectOf('EcsService'))
  const spec = { beforeRelease: [{ container: 'app', command: ['./migrate'] }] }
  for (const image of ['v1', 'v2']) await world.converge(web(image, spec))
  expect(steps.filter((_, index) => steps[index + 1] === 'RunTask')).toEqual(['save', 'save'])
})

test("a first release's write waits for no save, and a process that is stopped saves its receipt", async () => {
  const { world, scene, steps } = await recording(subjectOf('EcsService'))
  // The reconcile after that write is still reading when the process stops.
  world.sandbox.intercept(({ write }) =>
    !write && steps.includes('CreateService') ? { delay: MINUTE } : undefined,
  )
  const object = scene.object(1)
  world.set(object)
  await world.clock.until(() => steps.includes('CreateService'), HOUR)
  expect(unsaved(steps)).toContain('CreateService')
  expect([...world.stored.values()]).not.toEqual([world.status(object)])
  await world.stop()
  expect([...world.stored.values()]).toEqual([world.status(object)])
})
