import { writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { importResource } from '@evenkeel/core'
import { ecr } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import {
  failure,
  of,
  queue,
  scene,
  service,
  stack,
  table,
  template,
  urlOf,
} from '../../../../../test/scenes/stack/stacks.ts'
import { createFolder } from '../../../../../test/support/folder.ts'
import { createWorld, HOUR, MINUTE } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

async function open(options = {}) {
  const world = await createWorld(options)
  return { world, cfn: scene(world) }
}

const YAML = `# Grüße
Transform: AWS::Serverless-2016-10-31
Parameters:
  Password: {Type: String, NoEcho: true}
  Size: {Type: Number, Default: 1}
  Zones: {Type: CommaDelimitedList, Default: a}
  Fifo: {Type: String, Default: "false"}
Resources:
  Jobs:
    Type: AWS::SQS::Queue
    Properties: {DelaySeconds: !Ref Size, Secret: !Ref Password, Zones: !Ref Zones}
Outputs:
  Arn: {Value: !GetAtt Jobs.Arn}
  Label: {Value: !Sub "\${AWS::StackName}-\${Size}"}
`
const sam = (parameters = {}, more = {}) =>
  stack({ template: YAML, parameters: { Password: 'hunter2', ...parameters }, ...more })
const previous = (...keys) => keys.map((ParameterKey) => ({ ParameterKey, UsePreviousValue: true }))

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test('a template is sent as written, with typed parameters, and its outputs are published', async () => {
    const { world, cfn } = await open({ switches })
    const { result, objects } = await world.apply(sam({ Size: 5, Zones: ['a', 'b'], Fifo: true }))
    expect(result).toBe('done')
    expect(cfn.live().definition.text).toBe(YAML)
    expect(cfn.parameters()).toEqual({ Password: 'hunter2', Size: '5', Zones: 'a,b', Fifo: 'true' })
    expect(objects[0]).toMatchObject({ outputs: { Label: 'shop-5' }, history: [{ result: 'Succeeded' }] })
    expect(cfn.tags()).toEqual({})
    expect(world.writes()).toEqual(['CreateChangeSet', 'ExecuteChangeSet'])
  })

  test('an unchanged stack with a Transform and a NoEcho parameter costs one read a check', async () => {
    const { world } = await open({ switches })
    await world.converge(sam())
    const before = JSON.stringify(world.status(sam()))
    world.forget()
    await world.clock.advance(10 * MINUTE)
    const calls = world.calls().filter((call) => call.service === 'cloudformation')
    expect(calls.map((call) => call.operation)).toEqual(Array(10).fill('DescribeStacks'))
    expect(JSON.stringify(world.status(sam()))).toBe(before)

    await world.restart({ wipe: true })
    await world.until(sam(), 'Ready')
    expect((await world.plan(sam())).result).toBe('unchanged')
    expect((await world.apply(sam())).result).toBe('done')
    expect(world.writes()).toEqual([])
  })

  test('no changes is success after a failed update, and leaves nothing to execute', async () => {
    const { world, cfn } = await open({ switches })
    await world.converge(sam())
    const broken = sam(
      {},
      { template: YAML.replace('Resources:', 'Resources:\n  Bad: {Type: "Sandbox::Failure"}') },
    )
    expect(await world.converge(broken, 'Stalled')).toMatchObject({ reason: 'RolledBack' })
    expect((await world.converge(sam())).message).toBe('Stack shop is up to date.')
    expect(cfn.changeSets().filter((each) => !each.empty)).toEqual([])
    expect((await world.plan(sam())).result).toBe('unchanged')
    world.forget()
    await world.clock.advance(HOUR)
    expect(world.writes()).toEqual([])
  })

  test("someone else's update is corrected, also where only a NoEcho value moved", async () => {
    const { world, cfn } = await open({ switches })
    await world.converge(sam())
    await cfn.update(YAML, { Parameters: [{ ParameterKey: 'Password', ParameterValue: 'other' }] })
    await world.clock.advance(5 * MINUTE)
    expect(cfn.parameters().Password).toBe('hunter2')
    expect(world.report(sam()).state).toBe('Ready')
  })

  test('an imported stack is adopted without an update, and its next one adds no tag', async () => {
    const { world, cfn } = await open({ switches })
    const text = template(
      { Jobs: queue(), Data: cfn.nest('data', { Orders: table('orders') }) },
      { Parameters: { Key: { Type: 'String', NoEcho: true } } },
    )
    await cfn.create(text, {
      Parameters: [{ ParameterKey: 'Key', ParameterValue: 'hunter2' }],
      Tags: [{ Key: 'team', Value: 'a' }],
    })
    const imported = await world.clock.run(importResource('Stack', ['shop'], world.options))
    expect(imported.spec).toEqual({
      region: 'us-east-1',
      stackName: 'shop',
      adopt: true,
      tags: { team: 'a' },
      template: text,
    })
    expect((await world.plan(imported)).result).toBe('unchanged')
    expect((await world.apply(imported)).result).toBe('done')
    expect([cfn.status(), cfn.tags(), cfn.changeSets()]).toEqual(['CREATE_COMPLETE', { team: 'a' }, []])

    await world.apply({ ...imported, spec: { ...imported.spec, template: text.replace(':0', ':7') } })
    expect(cfn.serving().Jobs.DelaySeconds).toBe(7)
    expect(cfn.tags()).toEqual({ team: 'a' })
    expect(cfn.parameters()).toEqual({ Key: 'hunter2' })
  })
})

test('an edit to the outputs alone is released', async () => {
  const { world } = await open()
  await world.apply(of({ Jobs: queue() }))
  const { objects } = await world.apply(
    stack({ template: template({ Jobs: queue() }, { Outputs: { A: { Value: 'b' } } }) }),
  )
  expect(objects[0].outputs).toEqual({ A: 'b' })
})

test('a parameter that was never declared keeps its value, and a removed one returns to its default', async () => {
  const { world, cfn } = await open()
  await world.apply(sam({ Size: 5 }, { tags: { ours: 'a' } }))
  await cfn.update(YAML, {
    Parameters: [...previous('Password', 'Size'), { ParameterKey: 'Zones', ParameterValue: 'z' }],
  })
  await world.apply(sam())
  expect(cfn.parameters()).toMatchObject({ Size: '1', Zones: 'z' })
  expect(cfn.tags()).toEqual({})
})

test("other people's tags survive an update", async () => {
  const { world, cfn } = await open()
  await cfn.create(template({ Jobs: queue() }), { Tags: [{ Key: 'theirs', Value: 'a' }] })
  await world.converge(of({ Jobs: queue() }, { adopt: true, tags: { ours: 'b' } }))
  await world.converge(of({ Jobs: queue() }, { adopt: true }))
  expect(cfn.tags()).toEqual({ theirs: 'a' })
})

test('a stack that someone keeps updating is given up on, with the field named', async () => {
  const { world, cfn } = await open()
  const object = of({ Jobs: queue(1) })
  await world.converge(object)
  for (let round = 0; round < 4; round++) {
    await cfn.update(template({ Jobs: queue(9) }))
    await world.clock.advance(3 * MINUTE)
  }
  expect(world.report(object)).toMatchObject({
    reason: 'Contested',
    message: expect.stringContaining('template.Resources.Jobs'),
  })
  expect(cfn.changeSets()).toEqual([])
})

test('new content behind an unchanged URL is picked up on a request or a one-shot apply', async () => {
  const { world, cfn } = await open()
  const object = stack({ templateUrl: urlOf('shop') })
  const upload = (delay) => cfn.sim().upload(urlOf('shop'), template({ Jobs: queue(delay) }))
  upload(1)
  await world.converge(object)
  upload(2)
  await world.clock.advance(10 * MINUTE)
  expect(cfn.serving().Jobs.DelaySeconds).toBe(1)
  world.requestReconcile(object)
  await world.clock.advance(MINUTE)
  expect(cfn.serving().Jobs.DelaySeconds).toBe(2)
  upload(3)
  expect((await world.plan(object, { preview: true })).result).toBe('changes')
  await world.apply(object)
  expect(cfn.serving().Jobs.DelaySeconds).toBe(3)
  expect((await world.plan(object, { preview: true })).result).toBe('unchanged')
  expect(cfn.changeSets()).toEqual([])
})

test("new content behind a nested stack's URL is picked up too", async () => {
  const { world, cfn } = await open()
  await world.apply(of({ Data: cfn.nest('data', { Jobs: queue(1) }) }))
  await world.apply(of({ Data: cfn.nest('data', { Jobs: queue(2) }) }))
  expect(cfn.sim().serving(cfn.live().resources.get('Data').physicalId).Jobs.DelaySeconds).toBe(2)
})

test('a template may come from a file or a ConfigMap, and its outputs feed other objects', async () => {
  const { world, cfn } = await open()
  const folder = createFolder()
  await writeFile(join(folder, 'shop.yaml'), YAML)
  await world.apply(sam({ Size: 4 }, { template: undefined, templateFile: join(folder, 'shop.yaml') }))
  expect(cfn.live().definition.text).toBe(YAML)

  const body = template(
    { Jobs: queue(0, { Label: { Ref: 'Label' } }) },
    { Parameters: { Label: { Type: 'String' } } },
  )
  const vars = [
    { name: 'BODY', valueFrom: { configMapKeyRef: { name: 'templates', key: 'jobs' } } },
    { name: 'LABEL', valueFrom: { stackOutputRef: { stackName: 'shop', key: 'Label' } } },
  ]
  await world.apply([
    { kind: 'ConfigMap', metadata: { name: 'templates' }, data: { jobs: body } },
    stack({ stackName: 'jobs', template: '$(BODY)', parameters: { Label: '$(LABEL)' }, vars }, 'jobs'),
  ])
  expect(cfn.sim().serving('jobs').Jobs.Label).toBe('shop-4')
})

test('a variable from a stack output waits for that stack, and follows it', async () => {
  const { world, cfn } = await open()
  const network = scene(world, 'network')
  const exporting = (Value) => template({ Jobs: queue() }, { Outputs: { Delay: { Value } } })
  const vars = [{ name: 'DELAY', valueFrom: { stackOutputRef: { stackName: 'network', key: 'Delay' } } }]
  const object = of({ Jobs: queue('$(DELAY)') }, { vars })
  await world.converge(object, 'WaitingForVariable')
  await network.create(exporting('1'))
  await world.until(object, 'Ready')
  await network.update(exporting('2'))
  await world.clock.advance(3 * MINUTE)
  expect(cfn.serving().Jobs.DelaySeconds).toBe('2')
})

test.each([
  [
    'TemplateTooLarge',
    'set templateUrl',
    { template: template({ Jobs: queue() }, { Description: 'x'.repeat(51_200) }) },
  ],
  [
    'TemplateNotPackaged',
    'Api.CodeUri (src/)',
    { template: template({ Api: { Type: 'AWS::Serverless::Function', Properties: { CodeUri: 'src/' } } }) },
  ],
  ['InvalidTemplate', 'not well-formed', { template: 'Resources: [' }],
  ['InvalidTemplate', 'key does not exist', { templateUrl: urlOf('absent') }],
  ['InvalidParameters', 'Size', { template: YAML, parameters: { Password: 'a', Sise: 1 } }],
  ['InvalidParameters', 'needs a value for Password', { template: YAML }],
  ['AwsRefused', 'CAPABILITY_IAM', { template: template({ Role: { Type: 'AWS::IAM::Role' } }) }],
  [
    'AwsRefused',
    'Unresolved resource dependencies [Nothing]',
    { template: template({ Jobs: queue({ Ref: 'Nothing' }) }) },
  ],
])('%s says "%s", and leaves nothing behind', async (reason, words, spec) => {
  const { world, cfn } = await open()
  const { objects } = await world.apply(stack(spec))
  expect(objects[0]).toMatchObject({ state: 'Stalled', reason, message: expect.stringContaining(words) })
  await cfn.settle()
  expect([cfn.sim().live(), cfn.changeSets()]).toEqual([[], []])
})

test.each([
  [{ parameters: { A: 1.1 } }, 'quote it'],
  [{ parameters: { A: ['a,b'] } }, 'comma'],
  [{ parameters: { A: { b: 1 } } }, 'must be text'],
  [{ parameters: { A: 'v1' }, imageParameters: ['A'] }, 'whole ECR image'],
  [{ tags: { team: '' } }, 'is empty'],
  [{ templateUrl: urlOf('a') }, 'exactly one of'],
  [
    { template: undefined, templateFile: join(tmpdir(), 'evenkeel-absent.yaml') },
    'absent.yaml: no such file',
  ],
])('%j is refused with "%s"', async (spec, words) => {
  const { world } = await open()
  await expect(world.apply(of({ Jobs: queue() }, spec))).rejects.toThrow(words)
})

test('a stack whose template is past the inline limit still takes new parameters', async () => {
  const { world, cfn } = await open()
  const text = `${YAML}# ${'x'.repeat(60_000)}`
  cfn.sim().upload(urlOf('big'), text)
  await world.apply(sam({}, { template: undefined, templateUrl: urlOf('big') }))
  await world.apply(sam({ Size: 2 }, { template: text }))
  expect(cfn.parameters().Size).toBe('2')
})

test('capabilities, a service role and termination protection are applied', async () => {
  const { world, cfn } = await open()
  const roleArn = 'arn:aws:iam::123456789012:role/deploy'
  const object = (more) =>
    of({ Role: { Type: 'AWS::IAM::Role' } }, { capabilities: ['CAPABILITY_IAM'], roleArn, ...more })
  await world.converge(object({ terminationProtection: true }))
  expect(cfn.live()).toMatchObject({ roleArn, protected: true })
  await cfn.aws.updateTerminationProtection({ StackName: 'shop', EnableTerminationProtection: false })
  await world.clock.advance(2 * MINUTE)
  expect(cfn.live().protected).toBe(true)
  await world.converge(object())
  expect(cfn.live()).toMatchObject({ protected: false, status: 'CREATE_COMPLETE' })
})

test('a plan lists fields, hides NoEcho values and only reads', async () => {
  const { world } = await open()
  const creation = await world.plan(sam())
  await world.apply(sam())
  world.forget()
  const edited = sam({ Size: 2, Password: 'hunter3' }, { template: YAML.replace('DelaySeconds', 'Delay') })
  const { result, objects } = await world.plan(edited)
  expect(result).toBe('changes')
  expect(objects[0].changes).toEqual([
    {
      field: 'template.Resources.Jobs',
      note: 'DelaySeconds, Delay changed',
      action: 'change',
      details: [
        { field: 'Properties.DelaySeconds', from: { Ref: 'Size' }, action: 'remove' },
        { field: 'Properties.Delay', to: { Ref: 'Size' }, action: 'add' },
      ],
    },
    { field: 'parameters.Size', from: '1', to: '2', action: 'change' },
    { field: 'parameters.Password', note: 'is NoEcho, and may differ', action: 'change' },
  ])
  expect(JSON.stringify([creation, objects])).not.toContain('hunter')
  expect(world.writes()).toEqual([])
})

test("a preview adds CloudFormation's own account, and leaves nothing behind", async () => {
  const { world, cfn } = await open()
  const preview = async (object) => (await world.plan(object, { preview: true })).objects[0]
  expect((await preview(of({ Orders: table('a') }))).changes).toContainEqual({
    field: 'resources.Orders',
    note: 'AWS::DynamoDB::Table added',
    action: 'add',
  })
  await cfn.settle()
  expect(cfn.sim().live()).toEqual([])

  await world.apply(of({ Orders: table('a') }))
  const replacing = await preview(of({ Orders: table('b') }))
  expect(replacing.reason).toBe('WouldDestroyData')
  expect(replacing.changes).toContainEqual({
    field: 'resources.Orders',
    note: 'AWS::DynamoDB::Table replaced (TableName)',
    action: 'change',
    risks: [{ type: 'data', field: 'Orders', note: 'is replaced, and may hold data' }],
  })
  expect([cfn.status(), cfn.changeSets()]).toEqual(['CREATE_COMPLETE', []])
})

test('a re-pushed tag is a change on request, and no other edit ships it', async () => {
  const { world, cfn } = await open()
  const push = (content) => world.sandbox.inspect(ecr).push('web', 'live', content)
  const image = '123456789012.dkr.ecr.us-east-1.amazonaws.com/web:live'
  const text = template(service({ Ref: 'Image' }, { DesiredCount: { Ref: 'Count' } }), {
    Parameters: { Image: { Type: 'String' }, Count: { Type: 'Number' } },
  })
  const object = (Count, more = {}) =>
    stack({ template: text, parameters: { Image: image, Count }, imageParameters: ['Image'], ...more })
  await world.converge(object(1), 'WaitingForImage')
  const first = push('one')
  await world.until(object(1), 'Ready')

  const second = push('two')
  await world.converge(object(2))
  await world.restart({ wipe: true })
  await world.until(object(2), 'Ready')
  expect(cfn.images()).toEqual([`${image}@${first.digest}`])
  world.requestReconcile(object(2))
  await world.clock.advance(10 * MINUTE)
  expect(cfn.images()).toEqual([`${image}@${second.digest}`])

  await world.converge(object(2, { followImageTags: true }))
  const third = push('three')
  await world.clock.advance(10 * MINUTE)
  expect(cfn.images()).toEqual([`${image}@${third.digest}`])
})

test('a busy stack is waited for, with progress, and then only the newest spec is applied', async () => {
  const { world, cfn } = await open()
  const slow = (delay) => ({ Jobs: queue(delay), Slow: failure({ On: [], Seconds: 300, delay }) })
  await world.converge(of(slow(1)))
  await cfn.startUpdate(template(slow(2)))
  world.forget()
  world.set(of(slow(3)))
  await world.clock.advance(MINUTE)
  expect(world.report(of({})).message).toBe(
    'Stack shop is UPDATE_IN_PROGRESS, started by someone else: 1 done, waiting for Slow.',
  )
  await world.converge(of(slow(4)))
  expect(cfn.serving().Jobs.DelaySeconds).toBe(4)
  expect(world.writes()).toEqual(['CreateChangeSet', 'ExecuteChangeSet'])
})

test('a failure among 150 resources is found past the first page of events', async () => {
  const { world } = await open()
  const many = Object.fromEntries(Array.from({ length: 150 }, (_, index) => [`Queue${index}`, queue()]))
  const { objects } = await world.apply(of({ ...many, Bad: failure({ Seconds: 3 }) }))
  expect(objects[0].message).toMatch(/^The stack could not be created: Bad \(Sandbox::Failure\): no room\. /)
})

test('a template that was uploaded to the sandbox answers to either form of URL', async () => {
  const { world, cfn } = await open()
  const headers = { authorization: 'AWS4-HMAC-SHA256 Credential=sandbox/20270101/us-east-1/s3/aws4_request' }
  const put = (path, body) => fetch(`${world.sandbox.url}/${path}`, { method: 'PUT', headers, body })
  await put('templates')
  await put('templates/a/b.json', template({ Jobs: queue(5) }))
  await world.apply(stack({ templateUrl: 'https://s3.us-east-1.amazonaws.com/templates/a/b.json' }))
  expect(cfn.serving().Jobs.DelaySeconds).toBe(5)
  expect((await world.apply(stack({ templateUrl: urlOf('a/b') }))).result).toBe('done')
})

test('comments, spacing and line ends are no change of a template, but quoting a number is', async () => {
  const { world } = await open()
  const text = 'Resources:\n  Jobs:\n    Type: AWS::SQS::Queue\n    Properties: {DelaySeconds: 5}\n'
  await world.apply(stack({ template: text }))
  const planOf = async (template) => (await world.plan(stack({ template }))).result
  expect(await planOf(`# Jobs\n${text}`.replaceAll('\n', ' \r\n'))).toBe('unchanged')
  expect(await planOf(text.replace('5', '"5"'))).toBe('changes')
})

test('a refusal is final even where it quotes the words of a lost race', async () => {
  const { world } = await open()
  const Parameters = { BucketAlreadyExists: { Type: 'String', AllowedValues: ['yes'] } }
  const object = stack({
    template: template({ Jobs: queue() }, { Parameters }),
    parameters: { BucketAlreadyExists: 'no' },
  })
  await world.converge(object, 'AwsRefused')
  await world.clock.advance(HOUR)
  expect(world.writes()).toEqual(['CreateChangeSet'])
})
