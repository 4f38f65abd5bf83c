import { describe, expect, test } from 'vitest'
import { failure, of, scene, table, template } from '../../../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR } from '../../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../../test/support/switches.ts'

const rule = (Name) => ({ Type: 'AWS::Events::Rule', Properties: { Name } })
const Bad = failure({ Seconds: 30 })
const PAUSE = { DisableRollback: true }
const approving = (cfn, ...names) =>
  names.map((logicalId) => ({ logicalId, physicalId: cfn.live().resources.get(logicalId).physicalId }))

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test('a replacement from UPDATE_FAILED follows a rollback, once what that deletes is approved', async () => {
    const world = await createWorld({ switches })
    const cfn = scene(world)
    const Data = (key, more) => cfn.nest(key, { Old: table('old'), ...more })
    await cfn.create(template({ Orders: table('orders'), Rule: rule('a'), Data: Data('a') }))
    const added = { Orders: table('orders'), Data: Data('b', { New: table('new') }) }
    await cfn.update(template({ ...added, Rule: rule('a'), Bad }), PAUSE)
    await cfn.update(template({ ...added, Rule: rule('a'), Bad, Other: rule('other') }), PAUSE)
    const { id } = cfn.live()
    const object = (...more) =>
      of({ ...added, Rule: rule('b') }, { adopt: true, allowDestroy: [...bad, ...more] })
    const bad = approving(cfn, 'Bad')

    const { message } = await world.converge(object(), 'WouldDestroyData')
    expect(message).toMatch(/rolled back .*allowDestroy: {logicalId: Data.New, physicalId: "new"} [^{]*$/)
    await world.clock.advance(HOUR)
    expect(world.writes()).not.toContain('RollbackStack')

    await world.converge(object({ logicalId: 'Data.New', physicalId: 'new' }))
    expect(world.writes().filter((name) => name === 'RollbackStack')).toHaveLength(1)
    expect([cfn.live().id, cfn.serving().Rule, cfn.changeSets()]).toEqual([id, { Name: 'b' }, []])
  })

  test('a replacement from CREATE_FAILED creates the stack anew, once all its data is approved', async () => {
    const world = await createWorld({ switches })
    const cfn = scene(world)
    const Orders = table('orders')
    await cfn.create(template({ Orders, Rule: rule('a'), Bad }), {
      ...PAUSE,
      EnableTerminationProtection: true,
    })
    const object = (...names) =>
      of({ Orders, Rule: rule('b') }, { adopt: true, allowDestroy: approving(cfn, ...names) })
    const reason = async (run) => (await run).objects[0].reason

    expect(await reason(world.apply(object('Bad', 'Orders')))).toBe('TerminationProtected')
    await cfn.aws.updateTerminationProtection({ StackName: 'shop', EnableTerminationProtection: false })
    expect(await reason(world.plan(object('Bad'), { preview: true }))).toBe('WouldDestroyData')
    expect(await reason(world.apply(object('Bad')))).toBe('WouldDestroyData')
    expect(cfn.status()).toBe('CREATE_FAILED')

    expect(await reason(world.apply(object('Bad', 'Orders')))).toBe('Serving')
    expect([cfn.status(), cfn.serving().Rule]).toEqual(['CREATE_COMPLETE', { Name: 'b' }])
  })
})
