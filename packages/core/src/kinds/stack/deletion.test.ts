import { Lambda } from '@aws-sdk/client-lambda'
import { describe, expect, test } from 'vitest'
import { EDGE_ROLE, failure, of, queue, scene, site } from '../../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR, MINUTE } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const DELETE = { deletionPolicy: 'Delete' }

async function open(options = {}) {
  const world = await createWorld(options)
  const sweepLater = async () => {
    await world.clock.advance(4 * HOUR)
    await world.sweep()
  }
  return { world, cfn: scene(world), sweepLater }
}

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test.each([0, 2])(
    'an edge function %i stacks deep does not hold up deletion, and is swept later',
    async (depth) => {
      const { world, cfn, sweepLater } = await open({ switches })
      let resources = site()
      for (let level = 0; level < depth; level++) {
        resources = { Inner: cfn.nest(level, resources), Jobs: queue() }
      }
      const object = of(resources, DELETE)
      await world.apply(object)
      const started = world.clock.now()
      expect((await world.remove(object)).result).toBe('done')
      expect(world.clock.now() - started).toBeLessThan(10 * MINUTE)
      expect([cfn.sim().live(), cfn.distributions(), cfn.functions()]).toEqual([[], 0, [['1']]])
      await sweepLater()
      expect(cfn.functions()).toEqual([])
    },
  )

  test('a first create that failed after attaching an edge function is freed', async () => {
    const { world, cfn, sweepLater } = await open({ switches })
    await world.converge(of({ ...site(), Bad: failure({}, { DependsOn: 'Distribution' }) }), 'CreateFailed')
    expect(cfn.status()).toBe('ROLLBACK_FAILED')
    await world.converge(of(site()), 'Ready', 15 * MINUTE)
    await sweepLater()
    expect(cfn.functions()).toEqual([['1']])
  })

  test('any other blocker stalls, named, and is retried until retainOnDelete lists it', async () => {
    // The blocker would also keep a create that had failed on a late role from being cleared away.
    const { world, cfn } = await open({ switches: { ...switches, cloudfrontSeesRolesLate: false } })
    const object = (more) =>
      of({ ...site(), Data: cfn.nest('data', { Hook: failure({ On: 'Delete' }) }) }, { ...DELETE, ...more })
    await world.converge(object())
    world.forget()
    world.delete(object())
    const { message } = await world.until(object(), 'DeleteBlocked')
    expect(message).toMatch(/^The stack cannot be deleted: Data.Hook \(Sandbox::Failure\): no room\. /)
    await world.clock.advance(11 * MINUTE)
    expect(world.writes()).toEqual(['DeleteStack', 'DeleteStack'])

    world.delete(object({ retainOnDelete: ['Data.Hook'] }))
    await world.until(object(), 'Deleted', 5 * MINUTE)
    expect(cfn.sim().live()).toEqual([])
  })
})

test.each(['retains', 'does not own'])(
  'of a function that the stack %s, only the version is swept',
  async (how) => {
    const { world, cfn, sweepLater } = await open()
    const { Function: declared, ...rest } = site()
    if (how === 'retains') rest.Function = { ...declared, DeletionPolicy: 'Retain' }
    else {
      const Code = { ZipFile: Buffer.from('v1') }
      await world.client(Lambda).createFunction({
        FunctionName: 'shared',
        Runtime: 'nodejs22.x',
        Handler: 'a.b',
        Role: EDGE_ROLE,
        Code,
      })
      rest.Versionv1.Properties.FunctionName = 'shared'
    }
    await world.apply(of(rest))
    expect((await world.remove(of(rest, DELETE))).result).toBe('done')
    await sweepLater()
    expect(cfn.functions()).toEqual([[]])
  },
)

test('an old edge version that an update gives up on is swept', async () => {
  const { world, cfn, sweepLater } = await open()
  await world.apply(of(site('v1')))
  await world.apply(of(site('v2')))
  expect(cfn.functions()).toEqual([['1', '2']])
  await sweepLater()
  expect(cfn.functions()).toEqual([['2']])
})

test('a blocker that clears lets the deletion finish by itself', async () => {
  const { world, cfn } = await open()
  const object = of({ Hook: failure({ On: 'Delete', Times: 2 }) }, DELETE)
  await world.converge(object)
  world.delete(object)
  await world.until(object, 'Deleted')
  expect(cfn.status()).toBeUndefined()
})

test('termination protection is never lifted in order to delete', async () => {
  const { world, cfn } = await open()
  await world.apply(of({ Jobs: queue() }, { terminationProtection: true }))
  world.forget()
  const { objects } = await world.remove(of({ Jobs: queue() }, { ...DELETE, terminationProtection: false }))
  expect([objects[0].reason, world.writes(), cfn.live().protected]).toEqual([
    'TerminationProtected',
    [],
    true,
  ])
})

test('a deletion waits for an update to end', async () => {
  const { world, cfn } = await open()
  await world.converge(of({ Jobs: queue(1) }, DELETE))
  await world.converge(of({ Jobs: queue(2) }, DELETE), 'Updating')
  world.delete(of({ Jobs: queue(2) }, DELETE))
  await world.until(of({}), 'Deleted')
  expect(cfn.status()).toBeUndefined()
})

test('a create that needs the name of a function which is being swept goes on once it has gone', async () => {
  const { world, cfn } = await open({ engine: { sweep: true } })
  const resources = site()
  resources.Function.Properties.FunctionName = 'headers'
  await world.converge(of({ ...resources, Bad: failure({}, { DependsOn: 'Distribution' }) }), 'CreateFailed')
  const object = of(resources, { interval: '15m' })
  await world.converge(object, 'WaitingForReplicas')
  await world.until(object, 'Ready', 5 * HOUR)
  expect([cfn.status(), cfn.functions().length]).toEqual(['CREATE_COMPLETE', 1])
})
