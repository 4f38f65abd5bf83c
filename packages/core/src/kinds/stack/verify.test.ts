import { Lambda } from '@aws-sdk/client-lambda'
import { ecr, s3 } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import { scene, stack, template } from '../../../../../test/scenes/stack/stacks.ts'
import { zipOfFiles } from '../../../../../test/support/handlers.ts'
import { createWorld, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'
import { addressIn } from './targets.ts'

const CODE = `export const handler = async () => {
  if (process.env.ANSWER === 'throw') throw new Error('private')
  return { statusCode: Number(process.env.ANSWER.slice(0, 3)), body: process.env.ANSWER }
}`
const TEXT = template(
  {
    Api: {
      Type: 'AWS::Lambda::Function',
      Properties: {
        FunctionName: 'api',
        Runtime: 'nodejs22.x',
        Handler: 'index.handler',
        Role: 'arn:aws:iam::123456789012:role/api',
        Code: { S3Bucket: 'builds', S3Key: 'api.zip' },
        Environment: { Variables: { ANSWER: { Ref: 'Answer' } } },
      },
    },
    Url: { Type: 'AWS::Lambda::Url', Properties: { TargetFunctionArn: { Ref: 'Api' }, AuthType: 'NONE' } },
  },
  {
    Parameters: { Answer: { Type: 'String' }, Image: { Type: 'String', Default: '' } },
    Outputs: { Url: { Value: { 'Fn::GetAtt': ['Url', 'FunctionUrl'] } } },
  },
)
const HEALTH = { checks: [{ http: { path: '/health' } }] }
const unchecked = (Answer, more = {}) => stack({ template: TEXT, parameters: { Answer }, ...more })
const checked = (Answer, more = {}) => unchecked(Answer, { verify: HEALTH, ...more })

async function open(options = {}) {
  const world = await createWorld(options)
  world.sandbox.inspect(s3).objects.set('builds/api.zip', zipOfFiles({ 'index.mjs': CODE }))
  const cfn = scene(world)
  return {
    world,
    cfn,
    permit: () =>
      world.client(Lambda).addPermission({
        FunctionName: 'api',
        StatementId: 'all',
        Action: 'lambda:InvokeFunctionUrl',
        Principal: '*',
      }),
    answer: async () => (await world.sandbox.request(cfn.live().outputs.Url)).body,
    minutes: () => cfn.live().rollbackConfiguration.MonitoringTimeInMinutes,
  }
}

/** A stack whose function answers with this status. */
async function serving(options = {}, first = '200') {
  const opened = await open(options)
  await opened.world.apply(unchecked(first))
  await opened.permit()
  opened.world.forget()
  return opened
}

const count = (world, operation) => world.writes().filter((each) => each === operation).length

describe.each(SWITCH_SETTINGS)('with the switches %s', (_, switches) => {
  test('a broken update is cancelled within ten seconds, and stays rejected when the status is lost', async () => {
    const { world, cfn, answer } = await serving({ switches, engine: { allowUrls: [] } })
    world.set(checked('502'))
    await world.clock.until(() => world.sandbox.traffic.some(({ status }) => status === 502))
    await world.clock.until(() => cfn.status().includes('ROLLBACK'), 10 * SECOND)
    expect((await world.until(checked('502'), 'CheckFailed')).message).toContain('GET /health got status 502')
    await world.restart({ wipe: true })
    await world.clock.advance(10 * MINUTE)
    expect([await answer(), world.report(checked('502')).reason]).toEqual(['200', 'Rejected'])
    expect(count(world, 'ExecuteChangeSet')).toBe(1)
    world.requestReconcile(checked('502'))
    await world.clock.until(() => count(world, 'ExecuteChangeSet') === 2)
  })

  test('another apply leaves a rejected input out, --retry tries it, and the period goes with the checks', async () => {
    const { world, answer, minutes } = await serving({ switches })
    await world.apply(checked('201', { verify: { ...HEALTH, for: '2m' } }))
    expect([await answer(), minutes()]).toEqual(['201', 3])
    expect((await world.apply(checked('502'))).objects[0].reason).toBe('CheckFailed')
    expect((await world.apply(checked('502'))).objects[0].reason).toBe('Rejected')
    expect((await world.apply(checked('502'), { retry: true })).objects[0].reason).toBe('CheckFailed')
    expect([await answer(), count(world, 'ExecuteChangeSet')]).toEqual(['201', 3])
    await world.apply(unchecked('202'))
    expect([await answer(), minutes()]).toEqual(['202', 0])
  })
})

test('a good update is Ready when the period ends, says on what, and then costs one read', async () => {
  const { world, cfn, answer } = await serving()
  const object = checked('201')
  await world.converge(object, 'Verifying')
  expect(cfn.status()).toBe('UPDATE_IN_PROGRESS')
  await world.until(object, 'Ready', 2 * MINUTE + 10 * SECOND)
  expect([cfn.status(), await answer()]).toEqual(['UPDATE_COMPLETE', '201'])
  expect(world.status(object).checks).toEqual([{ name: 'GET /health', result: 'Passed' }])
  expect(world.status(object).history).toMatchObject([
    { result: 'Succeeded', summary: 'Changed parameters.Answer' },
    { result: 'Succeeded', summary: 'CREATE_COMPLETE' },
  ])
  const sent = world.sandbox.traffic.length
  world.forget()
  await world.clock.advance(10 * MINUTE)
  expect([...new Set(world.calls().map((each) => each.operation))]).toEqual(['DescribeStacks'])
  expect(world.sandbox.traffic.length).toBe(sent)
})

test('a broken update is cancelled in time although the status is lost in its midst', async () => {
  const { world, answer } = await serving()
  world.set(checked('502'))
  await world.clock.until(() => world.sandbox.traffic.some(({ status }) => status === 502))
  await world.restart({ wipe: true })
  await world.until(checked('502'), 'CheckFailed')
  expect(await answer()).toBe('200')
})

test("somebody's triggers stay, and their period comes back", async () => {
  const { world, cfn } = await serving()
  const RollbackTriggers = [
    { Arn: 'arn:aws:cloudwatch:us-east-1:123456789012:alarm:a', Type: 'AWS::CloudWatch::Alarm' },
  ]
  const theirs = { RollbackTriggers, MonitoringTimeInMinutes: 1 }
  await cfn.update(TEXT, {
    Parameters: [{ ParameterKey: 'Answer', ParameterValue: '201' }],
    RollbackConfiguration: theirs,
  })
  await world.apply(checked('202'))
  expect(cfn.live().rollbackConfiguration).toEqual({ RollbackTriggers, MonitoringTimeInMinutes: 2 })
  await world.apply(unchecked('203'))
  expect(cfn.live().rollbackConfiguration).toEqual(theirs)
})

test('an update that fails as the stack did before is kept, and no apply calls it Ready', async () => {
  const { world, answer } = await serving({}, '503 old')
  const object = checked('503 new')
  world.set(object)
  await world.clock.advance(10 * MINUTE)
  expect(world.report(object)).toMatchObject({
    reason: 'CheckFailed',
    message: expect.stringContaining('can no longer go back'),
  })
  await world.stop()
  expect([(await world.apply(object)).objects[0].reason, await answer()]).toEqual(['CheckFailed', '503 new'])
})

test('an update that completed while nobody watched is not Ready if it is broken', async () => {
  const { world, cfn } = await serving()
  const object = checked('502')
  world.set(object)
  await cfn.reach('UPDATE_IN_PROGRESS')
  await world.stop()
  await cfn.settle()
  await world.restart()
  await world.clock.advance(10 * MINUTE)
  expect(world.report(object)).toMatchObject({
    reason: 'CheckFailed',
    message: expect.stringContaining('can no longer go back'),
  })
  await world.converge(checked('200 mended'))
})

test('a first create is not Ready until its checks pass, even if the status is lost', async () => {
  const { world, cfn, permit, minutes } = await open()
  const object = checked('200')
  await world.converge(object, 'Verifying')
  await world.restart({ wipe: true })
  await world.clock.advance(3 * MINUTE)
  expect([cfn.status(), minutes(), world.report(object).reason]).toEqual([
    'CREATE_COMPLETE',
    undefined,
    'Verifying',
  ])
  await permit()
  await world.until(object, 'Ready')
})

test('an apply that changes nothing asks each check once, and a plan asks none', async () => {
  const { world } = await serving()
  await world.plan(checked('200'))
  expect((await world.apply(checked('200'))).result).toBe('done')
  expect([world.sandbox.traffic.length, world.writes()]).toEqual([1, []])
})

test("errorRate cancels an update on the errors of the stack's function", async () => {
  const { world, cfn, answer } = await serving()
  const object = checked('throw', { verify: { checks: [{ errorRate: { above: '5%' } }] } })
  world.set(object)
  for (let calls = 0; calls < 150 && !cfn.status().includes('ROLLBACK'); calls++) {
    await answer()
    await world.clock.advance(2 * SECOND)
  }
  expect((await world.until(object, 'CheckFailed')).message).toContain('errorRate above 5%')
  expect(await answer()).toBe('200')
})

test('an image tag that can no longer be read does not hold up a cancel', async () => {
  const { world, cfn } = await serving()
  world.sandbox.inspect(ecr).push('web', 'live', 'one')
  const parameters = { Answer: '502', Image: '123456789012.dkr.ecr.us-east-1.amazonaws.com/web:live' }
  world.set(checked('502', { parameters, imageParameters: ['Image'], followImageTags: true }))
  await cfn.reach('UPDATE_IN_PROGRESS')
  world.sandbox.intercept((call) => (call.service === 'ecr' ? 'deny' : undefined))
  await world.clock.until(() => world.sandbox.traffic.some(({ status }) => status === 502), MINUTE)
  await world.clock.until(() => cfn.status().includes('ROLLBACK'), 10 * SECOND)
  expect(world.events.map(({ message }) => message).join()).toMatch(/not authorized.*ecr:/)
})

test.each([
  ['https://abc123.execute-api.eu-west-1.amazonaws.com/prod', true],
  ['https://abc123.lambda-url.us-east-1.on.aws/', true],
  ['https://d111.cloudfront.net/', true],
  ['https://shop.example/', false],
  ['http://d111.cloudfront.net/', false],
  ['https://d111.cloudfront.net:8443/', false],
  ['https://d111.cloudfront.net.shop.example/', false],
  ['https://d111.cloudfront.net@shop.example/', false],
  ['https://bucket.execute-api.s3.amazonaws.com/', false],
])('whether the output %s is an address for a tenant: %s', (Url, is) => {
  expect(addressIn({ Url, Name: 'shop' }, true)).toBe(is ? Url : undefined)
})

test.each([
  ['AWS::ApiGateway::RestApi', 'abc123.execute-api.us-east-1', true],
  ['AWS::ApiGatewayV2::Api', 'abc123.execute-api.us-east-1', true],
  ['AWS::ApiGateway::RestApi', 'theirs.execute-api.us-east-1', false],
  ['AWS::ApiGateway::RestApi', 'abc123.execute-api.eu-west-1', false],
  ['AWS::SQS::Queue', 'abc123.execute-api.us-east-1', false],
])("whether a tenant's stack that nests the %s abc123 may call %s: %s", async (Type, host, may) => {
  const { world, cfn } = await open({ engine: { allowUrls: [] } })
  const Outputs = { Url: { Value: `https://${host}.amazonaws.com/prod` } }
  const text = template({ Inner: cfn.nest('inner', { Gateway: { Type } }) }, { Outputs })
  await world.apply(stack({ template: text }))
  const inner = cfn.sim().find(cfn.live().resources.get('Inner').physicalId)
  inner.resources.get('Gateway').physicalId = 'abc123'
  const object = stack({ template: text, verify: HEALTH })
  const { message } = await world.converge(object, may ? 'Verifying' : 'CheckImpossible')
  expect(message.includes('is not one of its own APIs')).toBe(!may)
  expect(world.sandbox.traffic.length > 0).toBe(may)
})

test("a tenant's path cannot choose another API by a header", async () => {
  const { world } = await serving({ engine: { allowUrls: [] } })
  const http = { path: '/health', headers: { 'X-Apigw-Api-Id': 'theirs' } }
  await world.converge(checked('201', { verify: { checks: [{ http }] } }), 'UrlNotAllowed')
  expect(world.sandbox.traffic).toEqual([])
})

test('a stack with two URLs has no address, and the command takes any single one', () => {
  expect(addressIn({ A: 'https://a.example/', B: 'https://b.example/' })).toBeUndefined()
  expect(addressIn({ A: 'https://a.example/' })).toBe('https://a.example/')
})

test.each([
  [{ checks: [{ invoke: {} }] }, 'needs a function'],
  [{ ...HEALTH, for: '3h' }, 'at most 179m'],
])('verify: %j is refused with "%s"', async (verify, words) => {
  const { world } = await open()
  await expect(world.apply(checked('200', { verify }))).rejects.toThrow(words)
})
