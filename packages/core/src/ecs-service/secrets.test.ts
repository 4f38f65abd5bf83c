import { importResource } from '@evenkeel/core'
import { expect, test } from 'vitest'
import { createWorld } from '../../../../test/support/index.ts'
import { setScene, web } from './scene.fixtures.ts'

test('a secret in the environment shows in no result, plan or import', async () => {
  const world = await createWorld()
  await setScene(world)
  const vars = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'key' } } }]
  const object = web('v1', { vars, container: { environment: [{ name: 'KEY', value: '$(KEY)' }] } })
  const secret = (key) => ({ kind: 'Secret', metadata: { name: 'keys' }, stringData: { key } })
  const applied = await world.apply([object, secret('hunter2-one')])
  const planned = await world.plan([object, secret('hunter2-two')])
  const imported = await world.clock.run(importResource('EcsService', ['prod', 'web'], world.options))

  expect([applied.result, planned.result, imported.spec.vars]).toEqual([
    'done',
    'changes',
    [{ name: 'env.app.KEY' }],
  ])
  expect(JSON.stringify([applied, planned, imported, world.events])).not.toContain('hunter2')
})
