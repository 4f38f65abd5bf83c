import { ecr } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import { definition, network, setScene, web } from '../../../../../test/scenes/ecs-service/services.ts'
import { createWorld, MINUTE } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

describe.each(SWITCH_SETTINGS)('an ECR tag, with the unverified switches %s', (_, switches) => {
  async function pushed() {
    const world = await createWorld({ switches })
    const scene = await setScene(world)
    return { world, scene, ...scene.push('latest', 'first') }
  }

  test('stays pinned through checks, restarts, and changes of count or network', async () => {
    const { world, scene, image, digest } = await pushed()
    await world.converge(web(image))
    expect(scene.serving().images).toEqual([`${image}@${digest}`])
    scene.push('latest', 'second')
    await world.restart({ wipe: true })
    await world.converge(web(image, { service: { desiredCount: 3 } }))
    expect(scene.serving().healthy).toBe(3)
    await world.converge(web(image, { service: { networkConfiguration: network('subnet-3') } }))
    await scene.update({ taskDefinition: await scene.register(definition('theirs')) })
    await scene.aws.deregisterTaskDefinition({ taskDefinition: 'web:1' })
    await world.restart({ wipe: true })
    await world.clock.advance(10 * MINUTE)
    expect(scene.serving().digests).toEqual([digest])
  })

  test('is looked up again for a reconcile request, restartAt, or an edit of the task definition', async () => {
    const { world, scene, image } = await pushed()
    await world.converge(web(image))
    const prompts = [
      () => world.requestReconcile(web(image)),
      () => world.set(web(image, { restartAt: 1 })),
      () => world.set(web(image, { restartAt: 1, container: { user: 'app' } })),
    ]
    for (const [index, prompt] of prompts.entries()) {
      const { digest } = scene.push('latest', `push ${index}`)
      prompt()
      await world.clock.advance(5 * MINUTE)
      expect([scene.serving().digests, scene.deployments()]).toEqual([[digest], index + 2])
    }
  })

  test('is a change to a one-shot plan and apply once it is pushed again', async () => {
    const { world, scene, image } = await pushed()
    await world.apply(web(image))
    expect((await world.plan(web(image))).result).toBe('unchanged')
    const { digest } = scene.push('latest', 'second')
    expect((await world.plan(web(image))).objects[0].changes).toMatchObject([
      { field: 'taskDefinition.containerDefinitions.app.image', to: `${image}@${digest}` },
    ])
    expect([(await world.apply(web(image))).result, scene.serving().digests]).toEqual(['done', [digest]])
  })

  test("that has moved keeps a rollback from calling another tool's revision the earlier one", async () => {
    const { world, scene, image, digest } = await pushed()
    await scene.existing(definition(image))
    const object = web(image, { adopt: true })
    await world.apply(object)
    scene.push('latest', 'second')
    await world.apply(object)
    const { result, objects } = await world.steer('rollback', object)
    expect([result, objects[0].message]).toEqual([
      'stalled',
      expect.stringContaining(`release ${image}@${digest}`),
    ])
    await world.apply(web(`${image}@${digest}`))
    expect(scene.serving().digests).toEqual([digest])
  })

  test('is followed if asked, however often it moves, and a bad push is tried once', async () => {
    const { world, scene, image } = await pushed()
    const object = web(image, { followImageTags: true })
    await world.converge(object)
    for (const content of ['a', 'b', 'c', 'd', 'crash', 'e']) {
      const { digest } = scene.push('latest', content)
      await world.clock.advance(6 * MINUTE)
      if (content === 'crash') expect(world.report(object).reason).toBe('RolledBack')
      else expect([world.report(object).state, scene.serving().digests]).toEqual(['Ready', [digest]])
    }
    expect(scene.deployments()).toBe(7)
  })

  test('that is missing starts nothing, and goes out when it is pushed', async () => {
    const { world, scene, image } = await pushed()
    await world.converge(web(image))
    world.forget()
    const next = web(image.replace('latest', 'v2'))
    expect((await world.converge(next, 'WaitingForImage')).message).toContain('/web:v2')
    await world.clock.advance(2 * MINUTE)
    expect(world.writes()).toEqual([])
    const { digest } = scene.push('v2')
    await world.until(next, 'Ready')
    expect(scene.serving().digests).toEqual([digest])
  })

  test('equals the digest that an adopted service runs, even of a multi-architecture image', async () => {
    const { world, scene, image } = await pushed()
    const imageManifest = JSON.stringify({ manifests: [{ digest: `sha256:${'a'.repeat(64)}` }] })
    world.sandbox
      .inspect(ecr)
      .operations.putImage({ repositoryName: 'web', imageTag: 'latest', imageManifest })
    await scene.existing(definition(image))
    await world.apply(web(image, { adopt: true }))
    expect([scene.deployments(), scene.active()]).toEqual([1, [1]])

    const { digest } = scene.push('latest', 'second')
    await world.apply(web(image, { adopt: true }))
    expect(scene.serving().digests).toEqual([digest])
  })

  test('of an adopted service is rolled back to the digest that ran, not to where it now points', async () => {
    const { world, scene, image, digest } = await pushed()
    await scene.existing(definition(image))
    scene.push('latest', 'crash')
    const service = { deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 } }
    await world.converge(web(image, { adopt: true, service }), 'RolledBack')
    expect(scene.serving()).toMatchObject({ digests: [digest], healthy: 2 })
  })

  test('of an adopted service does not move with a change of network', async () => {
    const { world, scene, image, digest } = await pushed()
    await scene.existing(definition(image))
    await world.converge(web(image, { adopt: true }))
    scene.push('latest', 'second')
    await world.restart({ wipe: true })
    await world.converge(web(image, { adopt: true, service: { networkConfiguration: network('subnet-3') } }))
    expect([scene.serving().digests, scene.deployments()]).toEqual([[digest], 2])
  })

  test('whose pinned digest has expired is deployed once where it now points', async () => {
    const { world, scene, image, digest } = await pushed()
    await world.converge(web(image))
    const second = scene.push('latest', 'second')
    scene.expire(digest)
    scene.simulated().interrupt('prod', 'web', 1)
    await world.clock.advance(15 * MINUTE)
    expect([world.report(web(image)).state, scene.serving().digests, scene.deployments()]).toEqual([
      'Ready',
      [second.digest],
      2,
    ])
  })

  test('is not rolled back to an image that is gone', async () => {
    const { world, scene, image, digest } = await pushed()
    await world.converge(web(image))
    scene.expire(digest)
    world.forget()
    const { reason, message } = await world.converge(web(scene.push('crash').image), 'Stalled')
    expect([reason, message]).toEqual(['ReleaseFailed', expect.stringContaining('which ECR no longer has')])
    expect(world.writes()).not.toContain('StopServiceDeployment')
    expect(scene.live().taskDefinition).toMatch(/web:2$/)
  })
})
