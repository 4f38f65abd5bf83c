import { CloudFront } from '@aws-sdk/client-cloudfront'
import { Lambda } from '@aws-sdk/client-lambda'
import { expect, test } from 'vitest'
import { createWorld, HOUR, MINUTE } from '../../../../test/support/index.ts'
import { cloudfront } from './cloudfront.ts'

const associating = (arn) => ({
  CallerReference: 'site',
  Comment: '',
  Enabled: false,
  Origins: { Quantity: 1, Items: [{ Id: 'site', DomainName: 'origin.example.com' }] },
  DefaultCacheBehavior: {
    TargetOriginId: 'site',
    ViewerProtocolPolicy: 'allow-all',
    LambdaFunctionAssociations: arn
      ? { Quantity: 1, Items: [{ LambdaFunctionARN: arn, EventType: 'viewer-request' }] }
      : { Quantity: 0 },
  },
})

async function scene(settings = {}) {
  const world = await createWorld()
  const [cdn, lambda] = [world.client(CloudFront), world.client(Lambda)]
  await lambda.createFunction({
    FunctionName: 'headers',
    Role: 'arn:aws:iam::123456789012:role/edge',
    Runtime: 'nodejs22.x',
    Handler: 'index.handler',
    Code: { ZipFile: Buffer.from('zip') },
    ...settings,
  })
  await world.clock.advance(MINUTE)
  const { FunctionArn: arn } = await lambda.publishVersion({ FunctionName: 'headers' })
  return { world, cdn, lambda, arn }
}

test('replicas block deletion while a version is associated, and for a while afterwards', async () => {
  const { world, cdn, lambda, arn } = await scene()
  const { Distribution, ETag } = await cdn.createDistribution({ DistributionConfig: associating(arn) })
  const serving = () => world.sandbox.inspect(cloudfront).serving(Distribution.Id)
  const remove = () => lambda.deleteFunction({ FunctionName: 'headers' })
  expect([Distribution.Status, serving()]).toEqual(['InProgress', {}])
  await world.clock.advance(24 * HOUR)
  expect(serving()).toEqual({ 'viewer-request': arn })
  await expect(remove()).rejects.toThrow('because it is a replicated function')

  await cdn.updateDistribution({ Id: Distribution.Id, IfMatch: ETag, DistributionConfig: associating() })
  await world.clock.advance(10 * MINUTE)
  expect(serving()).toEqual({})
  await expect(remove()).rejects.toThrow('because it is a replicated function')
  await world.clock.advance(3 * HOUR)
  await remove()
})

test('an update needs the current ETag', async () => {
  const { world, cdn } = await scene()
  const DistributionConfig = associating()
  const { Distribution, ETag } = await cdn.createDistribution({ DistributionConfig })
  const update = (IfMatch) => cdn.updateDistribution({ Id: Distribution.Id, IfMatch, DistributionConfig })
  world.sandbox.inspect(cloudfront).touch(Distribution.Id)
  await expect(update()).rejects.toMatchObject({ name: 'InvalidIfMatchVersion' })
  await expect(update(ETag)).rejects.toMatchObject({
    name: 'PreconditionFailed',
    $metadata: { httpStatusCode: 412 },
  })
})

test.each([
  [{ Environment: { Variables: { A: 'b' } } }, 'cannot have environment variables'],
  [{ Architectures: ['arm64'] }, 'architecture of arm64'],
  [{ Timeout: 31 }, '31 Max allowed: 30'],
  [{ Role: 'arn:aws:iam::123456789012:role/lambda-only' }, 'must be assumable with edgelambda'],
])('Lambda takes %j, and CloudFront refuses it', async (settings, message) => {
  const { cdn, arn } = await scene(settings)
  await expect(cdn.createDistribution({ DistributionConfig: associating(arn) })).rejects.toThrow(message)
})
