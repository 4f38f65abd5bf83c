import { importResource } from '@evenkeel/core'
import { describe, expect, test } from 'vitest'
import {
  of,
  queue,
  scene,
  service,
  stack,
  table,
  template,
  urlOf,
} from '../../../../../test/scenes/stack/stacks.ts'
import { createWorld, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

async function open(switches = {}) {
  const world = await createWorld({ switches })
  const apply = async (object) => (await world.apply(object)).objects[0]
  const plan = async (object) => (await world.plan(object)).result
  return { world, cfn: scene(world), apply, plan }
}

const LOOPED = `Fn\${Name}`

const sized = (Default, more = {}, rest = {}) =>
  template(
    { Jobs: queue({ Ref: 'Size' }, more) },
    { Parameters: { Size: { Type: 'Number', Default } }, ...rest },
  )

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test('failing tasks are noticed after CONFIGURATION_COMPLETE, in a create and in an update', async () => {
    const { world, cfn } = await open(switches)
    await world.converge(of(service('example/web:v1')))
    const start = world.clock.now()
    await world.converge(of(service('example/web:crash')), 'RolledBack')
    await world.converge(
      stack(
        { stackName: 'new', template: template(service('example/web:crash', { ServiceName: 'new' })) },
        'new',
      ),
      'ContainerCrashed',
    )
    expect(world.clock.now() - start).toBeLessThan(20 * MINUTE)
    expect(
      cfn
        .sim()
        .find('new')
        .events.map((each) => each.DetailedStatus),
    ).toContain('CONFIGURATION_COMPLETE')
  })

  test.each([{ Description: 'Jobs' }, { Mappings: { Unused: { a: { b: 'c' } } } }])(
    'after an edit that CloudFormation ignores, such as %j, the plan is empty',
    async (edit) => {
      const { world, cfn, apply, plan } = await open(switches)
      const edited = stack({ template: sized(1, {}, edit) })
      await apply(stack({ template: sized(1) }))
      expect(await plan(edited)).toBe('changes')
      expect((await apply(edited)).state).toBe('Ready')
      expect(await plan(edited)).toBe('unchanged')
      world.forget()
      await apply(edited)
      expect([world.writes(), cfn.changeSets().length]).toEqual([[], 1])

      await cfn.update(sized(2))
      expect(await plan(edited)).toBe('changes')
      await world.remove(edited)
      expect(cfn.changeSets()).toEqual([])
    },
  )
})

test('what import could not read is never sent', async () => {
  const { world, cfn, apply, plan } = await open()
  await cfn.create(sized(1, { Greeting: 'Grüße' }))
  const imported = await world.clock.run(importResource('Stack', ['shop'], world.options))
  const changed = (spec) => ({ ...imported, spec: { ...imported.spec, ...spec } })
  expect(await plan(imported)).toBe('unchanged')
  await apply(changed({ parameters: { Size: 2 } }))
  expect(cfn.serving().Jobs).toEqual({ DelaySeconds: '2', Greeting: 'Grüße' })

  const edited = imported.spec.template.replace('Greeting', 'Welcome')
  expect(await apply(changed({ template: edited }))).toMatchObject({
    reason: 'TemplateIncomplete',
    message: expect.stringContaining('on line 1'),
  })
  await apply(changed({ template: edited.replace('\uFFFD\uFFFD', 'üß') }))
  expect(cfn.serving().Jobs.Welcome).toBe('Grüße')
})

test.each([
  ['as it came', (text) => text],
  ['with a final newline', (text) => `${text}\r\n`],
  ['indented anew', (text) => JSON.stringify(JSON.parse(text), null, 4)],
])('a template that was copied from GetTemplate and saved %s is not sent back', async (_, saved) => {
  const { cfn, apply } = await open()
  await cfn.create(sized(1, { Greeting: 'Grüße' }))
  const copy = saved(sized(1, { Greeting: 'Gr??e' }))
  await apply(stack({ template: copy, parameters: { Size: 2 }, adopt: true }))
  expect(cfn.serving().Jobs).toEqual({ DelaySeconds: '2', Greeting: 'Grüße' })
})

test('text outside ASCII is adopted without an update, and an edit to it alone is released', async () => {
  const { cfn, apply, plan } = await open()
  const greeting = (Greeting) => stack({ template: sized(1, { Greeting }), adopt: true })
  await cfn.create(sized(1, { Greeting: 'Grüße' }))
  await apply(greeting('Grüße'))
  expect([cfn.status(), await plan(greeting('Grüße'))]).toEqual(['CREATE_COMPLETE', 'unchanged'])
  await apply(greeting('Größe'))
  expect([cfn.serving().Jobs.Greeting, await plan(greeting('Größe'))]).toEqual(['Größe', 'unchanged'])
})

test.each(['template', 'templateUrl'])(
  'a parameter at its old default follows the new one in %s',
  async (field) => {
    const { cfn, apply, plan } = await open()
    const object = (size) => {
      cfn.sim().upload(urlOf(size), sized(size))
      return stack({ [field]: field === 'template' ? sized(size) : urlOf(size) })
    }
    await apply(object(1))
    await apply(object(2))
    expect([cfn.parameters().Size, await plan(object(2))]).toEqual(['2', 'unchanged'])
    await cfn.update(sized(2), { Parameters: [{ ParameterKey: 'Size', ParameterValue: '9' }] })
    await apply(object(3))
    expect([cfn.parameters().Size, await plan(object(3))]).toEqual(['9', 'unchanged'])
  },
)

test('a failed validation names the resource and the cause', async () => {
  const { world, cfn, apply } = await open()
  await scene(world, 'other').create(template({ Theirs: table('orders') }))
  const object = of({ Orders: table('orders') })
  const message = expect.stringMatching(/Orders \(AWS::DynamoDB::Table\): .* 'orders' already exists/)
  expect(await apply(object)).toMatchObject({ reason: 'ChangeSetFailed', message })
  await cfn.settle()
  expect((await world.plan(object, { preview: true })).objects[0]).toMatchObject({ message })
})

test('a new role is waited for, and one that can never be assumed stalls', async () => {
  const { cfn, apply } = await open()
  const roleArn = 'arn:aws:iam::123456789012:role/deploy'
  cfn.sim().delayRole(roleArn, 20 * SECOND)
  expect((await apply(of({ Jobs: queue() }, { roleArn }))).state).toBe('Ready')
  cfn.sim().delayRole(roleArn, 600 * MINUTE)
  expect(await apply(of({ Jobs: queue(1) }, { roleArn }))).toMatchObject({
    reason: 'AwsRefused',
    message: expect.stringContaining('cannot be assumed'),
  })
})

test('a nested stack whose changes cannot be worked out is updated, with approval if it holds data', async () => {
  const { world, cfn, apply } = await open()
  const second = { 'Fn::Select': [1, { 'Fn::Split': [',', { Ref: 'Zones' }] }] }
  const nested = (name, text, Parameters) => {
    cfn.sim().upload(urlOf(name), text)
    return { Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: urlOf(name), Parameters } }
  }
  const object = (delay, more = {}, spec = {}) => {
    const Alarm = { Type: 'AWS::CloudWatch::Alarm', Properties: { Zone: second } }
    const Network = nested('network', template({ Jobs: queue() }, { Outputs: { Zones: { Value: 'a,b' } } }))
    const text = template({ Alarm, ...more }, { Parameters: { Zones: { Type: 'String' } } })
    const App = nested('app', text, { Zones: { 'Fn::GetAtt': ['Network', 'Outputs.Zones'] } })
    return of({ Jobs: queue(delay), Network, App }, spec)
  }
  await apply(object(1, { Orders: table('orders') }))
  const unlisted = { reason: 'WouldDestroyData', message: expect.stringContaining('does not list') }
  expect((await world.plan(object(2), { preview: true })).objects[0]).toMatchObject(unlisted)
  expect(await apply(object(2))).toMatchObject(unlisted)

  const approval = (logicalId) => ({ logicalId, physicalId: cfn.live().resources.get(logicalId).physicalId })
  await apply(object(2, {}, { allowDestroy: [approval('App'), approval('Network')] }))
  await apply(object(3, {}, { allowDestroy: [approval('Network')] }))
  expect([cfn.serving().Jobs.DelaySeconds, cfn.changeSets()]).toEqual([3, []])
})

test('an empty change set does not outweigh a parameter that differs', async () => {
  const { world, cfn, apply } = await open({ previousTemplateHidesChanges: true })
  const text = sized(
    1,
    {},
    { Transform: 'AWS::Serverless-2016-10-31', Metadata: { pad: 'x'.repeat(60_000) } },
  )
  cfn.sim().upload(urlOf('big'), text)
  await apply(stack({ templateUrl: urlOf('big') }))
  const object = stack({ template: text, parameters: { Size: 2 } })
  const ignored = { reason: 'ChangeIgnored', message: expect.stringContaining('parameters.Size') }
  expect(await apply(object)).toMatchObject(ignored)
  expect((await world.plan(object, { preview: true })).objects[0]).toMatchObject(ignored)
  expect(cfn.changeSets()).toEqual([])
})

test('a loop follows its parameter, and a function takes the role that the stack makes', async () => {
  const { cfn, apply } = await open()
  const Properties = {
    Runtime: 'nodejs22.x',
    Handler: 'index.handler',
    Role: { 'Fn::GetAtt': 'Role.Arn' },
    Code: { ZipFile: 'code' },
    Description: { Ref: 'Name' },
  }
  const loop = ['Name', { Ref: 'Names' }, { [LOOPED]: { Type: 'AWS::Lambda::Function', Properties } }]
  const text = template(
    { Role: { Type: 'AWS::IAM::Role' }, 'Fn::ForEach::Functions': loop },
    { Transform: 'AWS::LanguageExtensions', Parameters: { Names: { Type: 'CommaDelimitedList' } } },
  )
  const object = (Names) => stack({ template: text, parameters: { Names }, capabilities: ['CAPABILITY_IAM'] })
  await apply(object(['A']))
  expect((await apply(object(['A', 'B']))).state).toBe('Ready')
  expect(cfn.serving()).toMatchObject({ FnA: { Description: 'A' }, FnB: { Description: 'B' } })
})
