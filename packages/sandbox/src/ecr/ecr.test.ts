import { ECR } from '@aws-sdk/client-ecr'
import { expect, test } from 'vitest'
import { createWorld } from '../../../../test/support/index.ts'
import { ecr } from './ecr.ts'

async function scene() {
  const world = await createWorld()
  const aws = world.client(ECR)
  return {
    push: (tag, content) => world.sandbox.inspect(ecr).push('web', tag, content).digest,
    remove: (...imageIds) => aws.batchDeleteImage({ repositoryName: 'web', imageIds }),
    list: async () => (await aws.listImages({ repositoryName: 'web' })).imageIds,
  }
}

test('deleting an image by its tag and its digest at once spares the others', async () => {
  const { push, remove, list } = await scene()
  const [first, second] = [push('v1'), push('v2')]
  await remove({ imageTag: 'v1' }, { imageDigest: first })
  expect(await list()).toEqual([{ imageTag: 'v2', imageDigest: second }])
})

test('a tag moves to the image that is pushed under it', async () => {
  const { push, list } = await scene()
  const [old, latest] = [push('live', 'one'), push('live', 'two')]
  expect(await list()).toEqual([{ imageDigest: old }, { imageTag: 'live', imageDigest: latest }])
})
