import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { importResource } from '@evenkeel/core'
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

/** The kinds whose imports hold free text, and what names their resource. */
const IDENTIFIERS = {
  ApiDeployment: ({ apiId, stage }) => [apiId, stage],
  EcsService: ({ cluster, serviceName }) => [cluster, serviceName],
  Stack: ({ stackName }) => [stackName],
}

test.each(subjects.filter(({ name }) => name in IDENTIFIERS))(
  'a secret that $name was given by an earlier run shows in no later plan, nor in an import unless asked for',
  async ({ kind, arrange }) => {
    const world = await createWorld()
    const scene = await arrange(world)
    const planted = (variable) =>
      scene.object(1, { vars: [{ name: 'KEY', ...variable }], ...PLANT[kind](scene.object(1).spec) })
    const object = planted({ valueFrom: { secretKeyRef: { name: 'keys', key: 'key' } } })
    expect((await world.apply(object, { vars: { KEY: 'hunter2' } })).result).toBe('done')
    // Whatever others have done since.
    if (kind === 'Stack') {
      await world.client(CloudFormation).updateStack({
        StackName: object.spec.stackName,
        TemplateBody: TEMPLATE.replace('Topic:', 'Other:'),
        Parameters: [{ ParameterKey: 'Key', UsePreviousValue: true }],
      })
      await world.clock.advance(5 * MINUTE)
    }

    const plan = await world.plan(planted({ value: 'plain' }))
    expect(plan.result).toBe('changes')
    expect(JSON.stringify(plan)).not.toContain('hunter2')

    const read = (options) =>
      world.clock.run(importResource(kind, IDENTIFIERS[kind](object.spec), { ...world.options, ...options }))
    await expect(read()).rejects.toThrow('--show-secrets')
    expect(JSON.stringify(await read({ showSecrets: true }))).toContain('hunter2')
  },
)
