import { Fault } from '@evenkeel/sandbox'
import { expect, test } from 'vitest'
import { subjects } from './promises/subjects.ts'
import { createWorld, MINUTE } from './support/index.ts'

const TEMPLATE =
  'Parameters: {Key: {Type: String}}\nResources: {Topic: {Type: "AWS::SNS::Topic"}}\nOutputs: {Key: {Value: !Ref Key}}'

/** Where each kind's users would put one. An alias has no free text but the names of its alarms. */
const PLANT = {
  ApiDeployment: (spec) => ({ variables: { ...spec.variables, key: '$(KEY)' }, triggers: { key: '$(KEY)' } }),
  EcsService: ({ taskDefinition }) => {
    const [app] = taskDefinition.containerDefinitions
    const container = { ...app, command: ['--key=$(KEY)'], environment: [{ name: 'KEY', value: '$(KEY)' }] }
    return { taskDefinition: { ...taskDefinition, containerDefinitions: [container] } }
  },
  ConcurrencyAlias: () => ({ canary: { steps: [{ percent: 10, pause: '1m' }], alarms: ['$(KEY)'] } }),
  EdgeFunction: ({ code }) => ({
    code: { files: { ...code.files, 'key.txt': '$(KEY)' } },
    tags: { key: '$(KEY)' },
  }),
  Stack: () => ({ template: TEMPLATE, parameters: { Key: '$(KEY)' } }),
}

test.each(subjects)(
  "a secret planted in $name shows in no status, event, log or plan, nor in AWS's echo",
  async (subject) => {
    const shown = []
    const keep = (...parts) => shown.push(parts)
    const world = await createWorld({ engine: { logger: { debug: keep, info: keep, warn: keep } } })
    world.onSave = keep
    const scene = await subject.arrange(world)
    const vars = [{ name: 'KEY', valueFrom: { secretKeyRef: { name: 'keys', key: 'key' } } }]
    const secret = (key) => ({ kind: 'Secret', metadata: { name: 'keys' }, stringData: { key } })
    async function release(revision) {
      const object = scene.object(revision, { vars, ...PLANT[subject.kind](scene.object(revision).spec) })
      await scene.prepare(revision)
      keep(await world.plan([object, secret(`hunter2-${revision}`)]))
      world.set(secret(`hunter2-${revision}`))
      world.set(object)
      await world.clock.advance(15 * MINUTE)
    }
    await release(1)
    await release(2)
    // Every later write is refused, in words that quote the newest secret.
    const echo = new Fault('ValidationException', 'Invalid value "hunter2-3"', 400)
    world.sandbox.intercept((call) => (call.write && call.accessKeyId !== 'sandbox' ? echo : undefined))
    await release(3)

    expect(JSON.stringify(world.calls())).toContain('hunter2')
    expect(JSON.stringify(shown)).toContain('Invalid value \\"(hidden)')
    expect(JSON.stringify([shown, world.events]).match(/.{0,150}hunter2.{0,20}/)?.[0]).toBeUndefined()
  },
)
