import { describe, expect, test } from 'vitest'
import { failure, of, queue, scene, table, template } from '../../../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR } from '../../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../../test/support/switches.ts'

const Role = (RoleName) => ({ Type: 'AWS::Events::Rule', Properties: { Name: RoleName } })
const Server = (InstanceType) => ({ Type: 'AWS::EC2::Instance', Properties: { InstanceType } })
const RETAINED = { DeletionPolicy: 'Retain', UpdateReplacePolicy: 'Retain' }

/** Each case is the resources before and after, and what becomes of `It` if that needs an approval. */
const CASES = [
  ['removing a table', { It: table('a') }, {}, 'removed'],
  ['replacing a table', { It: table('a') }, { It: table('b') }, 'replaced'],
  ['a conditional replacement', { It: Server('a') }, { It: Server('b') }, 'possibly replaced'],
  ['removing a custom resource', { It: { Type: 'Custom::Schema' } }, {}, 'removed'],
  [
    'removing a table that gets a snapshot',
    { It: table('a', { DeletionPolicy: 'Snapshot' }) },
    {},
    'removed',
  ],
  ['replacing a retained table', { It: table('a', RETAINED) }, { It: table('b', RETAINED) }, 'replaced'],
  ['removing a retained table', { It: table('a', RETAINED) }, {}, undefined],
  ['replacing a rule', { It: Role('a') }, { It: Role('b') }, undefined],
]

describe.each(['the stack', 'a nested stack'])('in %s', (where) => {
  test.each(CASES)('%s stalls only if it could lose data', async (_, before, after, fate) => {
    const world = await createWorld()
    const cfn = scene(world)
    const nested = where !== 'the stack'
    const object = (resources, key) => {
      const all = { Jobs: queue(), ...resources }
      return of(nested ? { Data: cfn.nest(key, all) } : all)
    }
    await world.apply(object(before, 'before'))
    const [{ reason, message }] = (await world.apply(object(after, 'after'))).objects
    expect([reason, cfn.status()]).toEqual(
      fate ? ['WouldDestroyData', 'CREATE_COMPLETE'] : ['Serving', 'UPDATE_COMPLETE'],
    )
    if (fate) expect(message).toMatch(new RegExp(`logicalId: ${nested ? 'Data.' : ''}It, .*, ${fate}\\)$`))
    expect(cfn.changeSets()).toEqual([])
  })
})

test('an approval lets one resource go, and does not outlive it', async () => {
  const world = await createWorld()
  const cfn = scene(world)
  const allowDestroy = [{ logicalId: 'Orders', physicalId: 'a' }]
  await world.converge(of({ Orders: table('a') }))
  await world.converge(of({ Orders: table('b') }), 'WouldDestroyData')
  world.forget()
  await world.clock.advance(HOUR)
  expect(world.writes()).toEqual([])

  await world.converge(of({ Orders: table('b') }, { allowDestroy }))
  const { message } = await world.converge(of({ Orders: table('c') }, { allowDestroy }), 'WouldDestroyData')
  expect(message).toContain('{logicalId: Orders, physicalId: "b"}')
  expect(cfn.serving().Orders.TableName).toBe('b')
})

test.each(['the stack', 'a nested stack'])(
  'in %s, an approval does not fit a later resource of the same name',
  async (where) => {
    const world = await createWorld()
    const cfn = scene(world)
    const nested = where !== 'the stack'
    const orders = nested ? { Data: cfn.nest('data', { Orders: table('a') }) } : { Orders: table('a') }
    const apply = async (resources, physicalId) => {
      const allowDestroy = [{ logicalId: 'Orders', physicalId }]
      return (await world.apply(of({ Jobs: queue(), ...resources }, { allowDestroy }))).objects[0]
    }
    for (const resources of [orders, {}, orders]) expect((await apply(resources, 'a')).reason).toBe('Serving')
    const { reason, message } = await apply({}, 'a')
    expect(reason).toBe('WouldDestroyData')
    expect((await apply({}, /physicalId: "(a@.*?)"/.exec(message)[1])).reason).toBe('Serving')
  },
)

test.each(SWITCH_SETTINGS)(
  'removing a nested stack counts what is in it, with the switches %s',
  async (_, switches) => {
    const world = await createWorld({ switches })
    const cfn = scene(world)
    const Inner = cfn.nest('inner', {
      Orders: table('orders'),
      Archive: table('archive', RETAINED),
      Rule: Role('a'),
    })
    await world.apply(of({ Jobs: queue(), Data: cfn.nest('data', { Inner }) }))
    const [{ message }] = (await world.apply(of({ Jobs: queue() }))).objects
    expect(message).toMatch(/allowDestroy: {logicalId: Data.Inner.Orders, physicalId: "orders"} [^;]*$/)

    const allowDestroy = [{ logicalId: 'Data.Inner.Orders', physicalId: 'orders' }]
    expect((await world.apply(of({ Jobs: queue() }, { allowDestroy }))).result).toBe('done')
    expect(cfn.sim().live()).toHaveLength(1)
  },
)

test('a loss past the first page of a change set is seen', async () => {
  const world = await createWorld()
  const many = Object.fromEntries(Array.from({ length: 110 }, (_, index) => [`Queue${index}`, queue()]))
  await world.apply(of({ Orders: table('a') }))
  expect((await world.apply(of(many))).objects[0].reason).toBe('WouldDestroyData')
})

const deleted = (stack) =>
  stack.events
    .filter((each) => each.ResourceStatus === 'DELETE_COMPLETE')
    .map((each) => each.LogicalResourceId)

test('a Retain resource that a failed update has added outlives the rollback', async () => {
  const world = await createWorld()
  const cfn = scene(world)
  await world.apply(of({ Jobs: queue() }))
  await world.apply(of({ Jobs: queue(), Orders: table('orders', RETAINED), Bad: failure({ Seconds: 600 }) }))
  expect([cfn.status(), deleted(cfn.live())]).toEqual(['UPDATE_ROLLBACK_COMPLETE', ['Bad']])
})

describe.each(SWITCH_SETTINGS)(
  "finishing somebody's failed deletion, with the switches %s,",
  (_, switches) => {
    test.each(['they retained', 'retainOnDelete lists'])('spares what %s', async (how) => {
      const world = await createWorld({ switches })
      const cfn = scene(world)
      const theirs = how === 'they retained'
      const Bucket = failure({ On: 'Delete', Times: 1 })
      await cfn.create(template({ Bucket, Hook: failure({ On: 'Delete', Times: theirs ? 2 : 1 }) }))
      const old = cfn.live()
      for (const RetainResources of theirs ? [undefined, ['Bucket']] : [undefined]) {
        await cfn.aws.deleteStack({ StackName: 'shop', RetainResources }).then(cfn.settle)
      }

      const allowDestroy = [{ logicalId: 'Hook', physicalId: old.resources.get('Hook').physicalId }]
      const retainOnDelete = theirs ? [] : ['Bucket']
      await world.converge(of({ Jobs: queue() }, { adopt: true, allowDestroy, retainOnDelete }))
      expect(deleted(old)).toEqual(['Hook', 'shop'])
    })
  },
)

test("somebody's failed deletion is not taken for our failed create while the events lag", async () => {
  const world = await createWorld()
  const cfn = scene(world)
  const object = of({ Bucket: failure({ On: 'Delete', Times: 1 }) })
  await world.apply(object)
  const { length } = cfn.live().events
  await cfn.aws.deleteStack({ StackName: 'shop' }).then(cfn.settle)
  cfn.live().events.length = length
  expect((await world.apply(object)).objects[0].reason).toBe('WouldDestroyData')
  expect(world.writes()).not.toContain('DeleteStack')
})
