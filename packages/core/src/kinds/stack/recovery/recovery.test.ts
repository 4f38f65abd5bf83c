import { StackStatus } from '@aws-sdk/client-cloudformation'
import { ECS } from '@aws-sdk/client-ecs'
import { describe, expect, test } from 'vitest'
import {
  failure,
  of,
  queue,
  scene,
  service,
  table,
  template,
} from '../../../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR, MINUTE } from '../../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../../test/support/switches.ts'

async function open(options = {}) {
  const world = await createWorld(options)
  return { world, cfn: scene(world) }
}

const GOOD = template({ Jobs: queue() })
const BAD = template({ Jobs: queue(1), Bad: failure() })
const STICKY = (value, more = {}) => failure({ On: 'Rollback', value, ...more })
const UNDELETABLE = failure({ On: 'Delete', Times: 1 })

const updating = (text, more) => async (cfn) => {
  await cfn.create(GOOD)
  await cfn.startUpdate(text, more)
}
const deleting = async (cfn) => {
  await cfn.create(template({ Stuck: UNDELETABLE }))
  await cfn.aws.deleteStack({ StackName: 'shop' })
}
/** The sandbox cannot import resources, so these states are set by hand. */
const importing = (status, next) => async (cfn) => {
  await cfn.create(GOOD)
  const live = cfn.live()
  live.enter('IMPORT_IN_PROGRESS', 'User Initiated')
  live.enter(status)
  if (next) live.place.after(MINUTE, () => live.enter(next))
}

/** How to get there, and whether the stack that ends up serving is the same one. */
const STATUSES = {
  REVIEW_IN_PROGRESS: [
    (cfn) =>
      cfn.aws.createChangeSet({
        StackName: 'shop',
        ChangeSetName: 'a',
        ChangeSetType: 'CREATE',
        TemplateBody: GOOD,
      }),
    true,
  ],
  CREATE_IN_PROGRESS: [(cfn) => cfn.startCreate(GOOD), true],
  CREATE_COMPLETE: [(cfn) => cfn.startCreate(GOOD), true],
  CREATE_FAILED: [(cfn) => cfn.startCreate(BAD, { DisableRollback: true }), true],
  ROLLBACK_IN_PROGRESS: [(cfn) => cfn.startCreate(BAD), false],
  ROLLBACK_COMPLETE: [(cfn) => cfn.startCreate(BAD), false],
  ROLLBACK_FAILED: [
    (cfn) => cfn.startCreate(template({ Stuck: UNDELETABLE, Bad: failure({ Seconds: 9 }) })),
    false,
  ],
  UPDATE_IN_PROGRESS: [updating(template({ Jobs: queue(1) })), true],
  UPDATE_COMPLETE_CLEANUP_IN_PROGRESS: [updating(template({ Jobs: queue(1) })), true],
  UPDATE_COMPLETE: [updating(template({ Jobs: queue(1) })), true],
  UPDATE_FAILED: [updating(BAD, { DisableRollback: true }), true],
  UPDATE_ROLLBACK_IN_PROGRESS: [updating(BAD), true],
  UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS: [updating(BAD), true],
  UPDATE_ROLLBACK_COMPLETE: [updating(BAD), true],
  UPDATE_ROLLBACK_FAILED: [
    async (cfn) => {
      await cfn.create(template({ Jobs: queue(), Stuck: STICKY(1, { Times: 1 }) }))
      await cfn.startUpdate(
        template({ Jobs: queue(), Stuck: STICKY(2, { Times: 1 }), Bad: failure({ Seconds: 9 }) }),
      )
    },
    true,
  ],
  DELETE_IN_PROGRESS: [deleting, false],
  DELETE_FAILED: [deleting, false],
  DELETE_COMPLETE: [(cfn) => cfn.create(GOOD).then(() => cfn.aws.deleteStack({ StackName: 'shop' })), false],
  IMPORT_IN_PROGRESS: [importing('IMPORT_IN_PROGRESS', 'IMPORT_COMPLETE'), true],
  IMPORT_COMPLETE: [importing('IMPORT_COMPLETE'), true],
  IMPORT_ROLLBACK_IN_PROGRESS: [importing('IMPORT_ROLLBACK_IN_PROGRESS', 'IMPORT_ROLLBACK_COMPLETE'), true],
  IMPORT_ROLLBACK_COMPLETE: [importing('IMPORT_ROLLBACK_COMPLETE'), true],
}

test('the table of statuses is complete', () => {
  expect([...Object.keys(STATUSES), 'IMPORT_ROLLBACK_FAILED'].sort()).toEqual(Object.keys(StackStatus).sort())
})

test.each(Object.entries(STATUSES))('there is a way forward from %s', async (status, [arrange, survives]) => {
  const { world, cfn } = await open()
  await arrange(cfn)
  const { id, resources } = cfn.live()
  await cfn.reach(status === 'DELETE_COMPLETE' ? undefined : status)
  const allowDestroy = ['Stuck', 'Bad'].flatMap((logicalId) => {
    const physicalId = resources.get(logicalId)?.physicalId
    return physicalId ? { logicalId, physicalId } : []
  })
  expect((await world.apply(of({ Jobs: queue(7) }, { adopt: true, allowDestroy }))).objects[0].reason).toBe(
    'Serving',
  )
  expect(cfn.serving()).toEqual({ Jobs: { DelaySeconds: 7 } })
  expect([cfn.live().id === id, cfn.changeSets()]).toEqual([survives, []])
})

test('IMPORT_ROLLBACK_FAILED, which only deletion is known to end, stalls and is left alone', async () => {
  const { world, cfn } = await open()
  await importing('IMPORT_ROLLBACK_FAILED')(cfn)
  const { objects } = await world.apply(of({ Jobs: queue(7) }, { adopt: true }))
  expect([objects[0].reason, world.writes()]).toEqual(['ImportRollbackFailed', []])
})

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test('a failed first create is left alone until the input changes, and then created anew', async () => {
    const { world, cfn } = await open({ switches })
    const bad = of(
      { Orders: table('orders', { DeletionPolicy: 'Retain' }), Bad: failure({ Seconds: 9 }) },
      { terminationProtection: true },
    )
    expect(await world.converge(bad, 'Stalled')).toMatchObject({ reason: 'CreateFailed' })
    world.forget()
    await world.restart({ wipe: true })
    await world.clock.advance(HOUR)
    expect(world.report(bad).message).toContain('Bad (Sandbox::Failure): no room.')
    expect([world.writes(), cfn.serving()]).toEqual([[], {}])

    await world.converge(of({ Orders: table('orders') }))
    expect(world.writes()).toEqual(['DeleteStack', 'CreateChangeSet', 'ExecuteChangeSet'])
    expect(cfn.status()).toBe('CREATE_COMPLETE')
  })

  test.each(['crash', 'missing'])(
    "an update to a %s image is cancelled with the task's reason",
    async (tag) => {
      const { world, cfn } = await open({ switches })
      await world.converge(of(service('example/web:v1')))
      const { reason, message } = await world.converge(
        of(service(`example/web:${tag}`)),
        'Stalled',
        15 * MINUTE,
      )
      expect(reason).toBe('RolledBack')
      expect(message).toMatch(/^The update was cancelled: Service \(AWS::ECS::Service\): .*container app/)
      expect(cfn.images()).toEqual(['example/web:v1'])
      await world.converge(of(service('example/web:v2')), 'Ready', 10 * MINUTE)
      expect(cfn.images()).toEqual(['example/web:v2'])
      expect(world.status(of({})).history.map((each) => each.result)).toEqual([
        'Succeeded',
        'Failed',
        'Succeeded',
      ])
    },
  )

  test('a first create whose tasks crash says so, and gives way to a fix', async () => {
    const { world, cfn } = await open({ switches })
    const [{ reason }] = (await world.apply(of(service('example/web:crash')))).objects
    expect([reason, cfn.status()]).toEqual(['ContainerCrashed', 'CREATE_IN_PROGRESS'])
    const started = world.clock.now()
    expect((await world.apply(of(service('example/web:v2')))).result).toBe('done')
    expect(cfn.images()).toEqual(['example/web:v2'])
    expect(world.clock.now() - started).toBeLessThan(switches.createCannotBeAborted ? 4 * HOUR : 10 * MINUTE)
  })
})

test('a failing service in a nested stack cuts the update short too', async () => {
  const { world, cfn } = await open()
  await world.apply(of({ Web: cfn.nest('v1', service('example/web:v1')) }))
  const [{ message }] = (await world.apply(of({ Web: cfn.nest('v2', service('example/web:crash')) }))).objects
  expect(message).toContain('was cancelled: Web.Service (AWS::ECS::Service)')
  expect(cfn.images()).toEqual(['example/web:v1'])
})

test("a slow but healthy update is not cancelled, nor is someone else's failing one", async () => {
  const { world, cfn } = await open()
  await world.converge(of(service('example/web:v1')))
  await world.converge(of(service('example/web:slow')))
  await cfn.startUpdate(template(service('example/web:crash')))
  await world.clock.advance(20 * MINUTE)
  expect([cfn.status(), world.report(of({})).reason]).toEqual(['UPDATE_IN_PROGRESS', 'WaitingForStack'])
  expect(world.writes()).not.toContain('CancelUpdateStack')
})

test('an update that fixes a service which was failing before it began is not cancelled', async () => {
  const { world, cfn } = await open()
  await world.converge(of(service('example/web:v1')))
  const api = world.client(ECS)
  await api.registerTaskDefinition({
    family: 'broken',
    containerDefinitions: [{ name: 'app', image: 'example/web:crash', memory: 128 }],
  })
  await api.updateService({ cluster: 'shop', service: 'web', taskDefinition: 'broken' })
  await world.clock.advance(10 * MINUTE)
  await world.converge(of(service('example/web:v2')))
  expect(cfn.images()).toEqual(['example/web:v2'])
})

test('an update goes on where we may not look at its tasks', async () => {
  const { world } = await open()
  world.sandbox.intercept((call) => (call.service === 'ecs' ? 'deny' : undefined))
  expect((await world.apply(of(service('example/web:v1')))).result).toBe('done')
})

test('a failure gives the root cause of this operation, from inside nested stacks', async () => {
  const { world, cfn } = await open()
  const nesting = (key, more) =>
    of({
      Slow: failure({ On: [], Seconds: 60, key }),
      Outer: cfn.nest(key, { Inner: cfn.nest(`${key}-inner`, { Jobs: queue(), ...more }) }),
    })
  const cause = async (object) =>
    (await world.apply(object)).objects[0].message.replace(/\. Apply a fix.*/, '')
  const slow = failure({ On: [], Seconds: 60 })
  expect(await cause(nesting('a', { slow, First: failure({ Message: 'one' }) }))).toBe(
    'The stack could not be created: Outer.Inner.First (Sandbox::Failure): one',
  )
  await world.apply(nesting('b'))
  await world.apply(nesting('c', { Second: failure({ Message: 'two' }) }))
  expect(await cause(nesting('d', { slow, Third: failure({ Message: 'three' }) }))).toBe(
    'The update failed and was rolled back: Outer.Inner.Third (Sandbox::Failure): three',
  )
})

test('a failure that is on no resource is reported too', async () => {
  const { world } = await open()
  const text = template({ Jobs: queue() }, { Outputs: { A: { Value: { Ref: 'Nothing' } } } })
  expect((await world.apply(of({}, { template: text }))).objects[0].message).toContain(
    '[Nothing] in the Outputs block',
  )
})

test('a failed update is tried again only on request', async () => {
  const { world } = await open()
  const object = of({ Jobs: queue(), Bad: failure() })
  const executions = () => world.writes().filter((name) => name === 'ExecuteChangeSet').length
  await world.converge(of({ Jobs: queue() }))
  await world.converge(object, 'RolledBack')
  await world.restart({ wipe: true })
  await world.clock.advance(HOUR)
  expect(executions()).toBe(2)
  world.requestReconcile(object)
  await world.clock.advance(HOUR)
  expect([executions(), world.report(object).reason]).toEqual([3, 'RolledBack'])
})

test('an update that failed on throttling is tried again by itself, but not for ever', async () => {
  const { world } = await open()
  const throttled = (value, Times) =>
    of({ Flaky: failure({ On: 'Update', Message: 'Rate exceeded', Times, value }) })
  await world.apply(throttled(1, 2))
  const [{ history }] = (await world.apply(throttled(2, 2))).objects
  expect(history.map((each) => each.result)).toEqual(['Succeeded', 'Failed', 'Failed'])
  expect((await world.apply(throttled(3, 99))).objects[0].reason).toBe('RolledBack')
})

test.each(['Stuck', 'Data.Stuck'])(
  'a rollback that fails on %s is continued, and skips it only when told to',
  async (path) => {
    const { world, cfn } = await open()
    const object = (value, more, spec) =>
      of(
        {
          ...(path === 'Stuck'
            ? { Stuck: STICKY(value) }
            : { Data: cfn.nest(value, { Stuck: STICKY(value) }) }),
          ...more,
        },
        spec,
      )
    await world.converge(object(1))
    const { id } = cfn.live()
    const { message } = await world.converge(object(2, { Bad: failure({ Seconds: 30 }) }), 'RollbackFailed')
    expect(message).toContain(`cannot roll back: ${path} (Sandbox::Failure): no room.`)
    world.forget()
    await world.clock.advance(25 * MINUTE)
    expect(world.writes()).toEqual(['ContinueUpdateRollback', 'ContinueUpdateRollback'])

    await world.converge(object(3, {}, { skipOnRollback: [path, 'Unrelated'] }), 'Ready', 5 * MINUTE)
    expect(cfn.live()).toMatchObject({ id, status: 'UPDATE_COMPLETE' })
  },
)

test('what someone else failed to delete is not deleted for them without an approval', async () => {
  const { world, cfn } = await open()
  const object = of({ Bucket: failure({ On: 'Delete', Times: 1 }) })
  await world.converge(object)
  await cfn.aws.deleteStack({ StackName: 'shop' })
  world.forget()
  expect((await world.until(object, 'WouldDestroyData')).message).toContain('DELETE_FAILED')
  expect(world.writes()).toEqual([])
})

test('cutting an update short keeps the tasks that were serving', async () => {
  const { world } = await open()
  const tasks = async () => (await world.client(ECS).listTasks({ cluster: 'shop' })).taskArns
  await world.apply(of(service('example/web:v1')))
  const before = await tasks()
  await world.apply(of(service('example/web:crash')))
  expect(await tasks()).toEqual(before)
})

test('an update is cut short even where we may not stop its ECS deployment', async () => {
  const { world, cfn } = await open()
  world.sandbox.intercept((call) => (call.operation === 'StopServiceDeployment' ? 'deny' : undefined))
  await world.apply(of(service('example/web:v1')))
  expect((await world.apply(of(service('example/web:crash')))).objects[0].reason).toBe('RolledBack')
  expect(cfn.images()).toEqual(['example/web:v1'])
})

test("an update of someone else's that starts just before the cancel is spared", async () => {
  const { world, cfn } = await open()
  await world.converge(of(service('example/web:v1')))
  const restore = world.sandbox.intercept((call) => {
    if (call.operation !== 'ListServiceDeployments') return
    restore()
    cfn.live().token = 'theirs'
    cfn.live().enter('UPDATE_IN_PROGRESS', 'User Initiated')
  })
  await world.converge(of(service('example/web:crash')), 'WaitingForStack')
  expect(world.writes()).not.toContain('CancelUpdateStack')
})

test.each([1, 2, 3])('a failed update is tried once although reads lag (seed %i)', async (seed) => {
  const { world, cfn } = await open({ seed })
  await world.converge(of({ Jobs: queue() }))
  world.forget()
  world.sandbox.intercept(() => (cfn.sim().place.random() < 0.5 ? 'stale' : undefined))
  world.set(of({ Jobs: queue(), Bad: failure() }))
  await world.clock.advance(10 * MINUTE)
  expect(world.report(of({})).reason).toBe('RolledBack')
  expect(world.writes()).toEqual(['CreateChangeSet', 'ExecuteChangeSet'])
})
