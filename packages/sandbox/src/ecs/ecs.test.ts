import { ECS } from '@aws-sdk/client-ecs'
import { expect, test } from 'vitest'
import { createWorld, MINUTE, SECOND } from '../../../../test/support/index.ts'
import { ecs } from './ecs.ts'

async function serving(options = {}) {
  const world = await createWorld(options)
  const aws = world.client(ECS)
  const register = async (tag) =>
    (
      await aws.registerTaskDefinition({
        family: 'web',
        containerDefinitions: [{ name: 'app', image: `example/web:${tag}`, memory: 128 }],
      })
    ).taskDefinition.taskDefinitionArn
  await aws.createCluster({})
  await aws.createService({
    serviceName: 'web',
    taskDefinition: await register('v1'),
    desiredCount: 1,
    deploymentConfiguration: { deploymentCircuitBreaker: { enable: true, rollback: true } },
  })
  await world.clock.advance(5 * MINUTE)
  return {
    world,
    aws,
    deploy: async (tag) => aws.updateService({ service: 'web', taskDefinition: await register(tag) }),
    live: () => world.sandbox.inspect(ecs).service('default', 'web').describe(),
    images: () => world.sandbox.inspect(ecs).serving('default', 'web').images,
  }
}

test.each(['crash', 'unhealthy', 'missing'])(
  'the default circuit breaker takes as long as reported on a %s image, then erases the evidence',
  async (tag) => {
    const { world, deploy, live, images } = await serving()
    const [good] = live().deployments
    await deploy(tag)
    await world.clock.advance(6 * MINUTE)
    expect(live().deployments[0]).toMatchObject({ rolloutState: 'IN_PROGRESS' })
    expect(live().deployments[0].failedTasks).toBeGreaterThan(0)

    await world.clock.advance(10 * MINUTE)
    expect(live().deployments).toMatchObject([{ id: good.id, rolloutState: 'COMPLETED' }])
    expect(images()).toEqual(['example/web:v1'])
  },
)

test('a rolling update keeps a healthy task throughout', async () => {
  const { world, deploy, live, images } = await serving()
  await deploy('v2')
  while (live().deployments[0].rolloutState !== 'COMPLETED') {
    expect(images()).not.toEqual([])
    await world.clock.advance(5 * SECOND)
  }
  expect(images()).toEqual(['example/web:v2'])
})

test('a deleted service drains before its name is free', async () => {
  const { world, aws, live } = await serving()
  await expect(aws.deleteService({ service: 'web' })).rejects.toThrow('scaled above 0')
  await aws.deleteService({ service: 'web', force: true })
  const again = { serviceName: 'web', taskDefinition: 'web', desiredCount: 1 }
  await expect(aws.createService(again)).rejects.toThrow('still Draining')
  await world.clock.advance(2 * MINUTE)
  expect(live().status).toBe('INACTIVE')
  expect((await aws.createService(again)).service.status).toBe('ACTIVE')
})

test('a tag key may have 128 characters and no more', async () => {
  const { aws, live } = await serving()
  const tag = (key) => aws.tagResource({ resourceArn: live().serviceArn, tags: [{ key, value: '' }] })
  await tag('k'.repeat(128))
  await expect(tag('k'.repeat(129))).rejects.toMatchObject({ name: 'InvalidParameterException' })
  expect(live().tags).toHaveLength(1)
})

test.each([
  ['crash', 'Essential container in task exited'],
  ['oom', 'OutOfMemoryError'],
  ['unhealthy', 'Task failed container health checks'],
  ['missing', 'not found'],
  ['timeout', 'i/o timeout'],
])('the task of a %s image stops with "%s"', async (tag, reason) => {
  const { world, aws, deploy } = await serving()
  await deploy(tag)
  await world.clock.advance(5 * MINUTE)
  const { taskArns } = await aws.listTasks({ desiredStatus: 'STOPPED' })
  expect(JSON.stringify(await aws.describeTasks({ tasks: taskArns }))).toContain(reason)
})
