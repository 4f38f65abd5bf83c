import { importResource } from '@evenkeel/core'
import { Fault } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import { definition, network, setScene, web } from '../../../../../test/scenes/ecs-service/services.ts'
import { createWorld, MINUTE, manifest } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const balancer = (name) => ({
  targetGroupArn: `arn:aws:elasticloadbalancing:::targetgroup/${name}`,
  containerName: 'app',
  containerPort: 80,
})

const EVERYTHING = {
  launchType: undefined,
  capacityProviderStrategy: [
    { capacityProvider: 'FARGATE_SPOT', weight: 3 },
    { capacityProvider: 'FARGATE', base: 1 },
  ],
  platformVersion: '1.4.0',
  loadBalancers: [balancer('a'), balancer('b')],
  serviceRegistries: [{ registryArn: 'arn:aws:servicediscovery:::service/srv-1' }],
  serviceConnectConfiguration: {
    enabled: true,
    namespace: 'mesh',
    services: [{ portName: 'http', clientAliases: [{ port: 80 }] }],
  },
  volumeConfigurations: [
    { name: 'data', managedEBSVolume: { roleArn: 'arn:aws:iam::123456789012:role/ebs', sizeInGiB: 10 } },
  ],
  vpcLatticeConfigurations: [
    { roleArn: 'arn:aws:iam::123456789012:role/lattice', targetGroupArn: 'arn:tg', portName: 'http' },
  ],
  gatewayConnectors: [{ portName: 'http' }],
  monitoring: { metricConfigurations: [{ metricNames: ['CPUUtilization'], resolutionSeconds: 20 }] },
  deploymentConfiguration: {
    maximumPercent: 150,
    deploymentCircuitBreaker: {
      enable: true,
      rollback: true,
      thresholdConfiguration: { type: 'COUNT', value: 9 },
    },
    earlySuccessCriteria: { enable: true, healthyPercent: 100, sourceServiceRevisionCleanup: 'BLOCKING' },
  },
  healthCheckGracePeriodSeconds: 30,
  enableExecuteCommand: true,
  propagateTags: 'SERVICE',
  availabilityZoneRebalancing: 'DISABLED',
  tags: [{ key: 'team', value: 'shop' }],
}

const DETAILED = {
  environment: [
    { name: 'A', value: '1' },
    { name: 'B', value: '' },
  ],
  secrets: [
    { name: 'X', valueFrom: 'x' },
    { name: 'Y', valueFrom: 'y' },
  ],
  healthCheck: { command: ['CMD', 'true'] },
  restartPolicy: { enabled: false, ignoredExitCodes: [0] },
}

describe.each(SWITCH_SETTINGS)('with the unverified switches %s', (_, switches) => {
  async function empty() {
    const world = await createWorld({ switches })
    return { world, scene: await setScene(world) }
  }
  const ec2 = (service, image = 'v1') =>
    manifest('EcsService', 'web', {
      cluster: 'prod',
      serviceName: 'web',
      service,
      taskDefinition: {
        family: 'web',
        containerDefinitions: [
          { name: 'app', image: `example/web:${image}`, memory: 64, portMappings: [{ containerPort: 80 }] },
        ],
      },
    })

  test('every field is set, causes no phantom change, and returns to its default when removed or detached', async () => {
    const { world, scene } = await empty()
    const object = web('v1', { service: EVERYTHING, container: DETAILED })
    await world.apply(object)
    expect(scene.live()).toMatchObject({
      enableExecuteCommand: true,
      platformVersion: '1.4.0',
      healthCheckGracePeriodSeconds: 30,
    })
    expect((await world.plan(object)).result).toBe('unchanged')

    const detached = {
      loadBalancers: [],
      serviceRegistries: [],
      vpcLatticeConfigurations: [],
      gatewayConnectors: [],
      serviceConnectConfiguration: { enabled: false },
    }
    const plain = web('v1', { container: DETAILED, service: detached })
    expect((await world.apply(plain)).result).toBe('done')
    const live = scene.live()
    expect(live).toMatchObject({
      launchType: 'FARGATE',
      loadBalancers: [],
      serviceRegistries: [],
      enableExecuteCommand: false,
      propagateTags: 'NONE',
    })
    expect(live.deploymentConfiguration).toMatchObject({
      maximumPercent: 200,
      earlySuccessCriteria: { enable: false },
    })
    expect(live.deployments[0]).toMatchObject({
      serviceConnectConfiguration: undefined,
      volumeConfigurations: undefined,
    })
    expect(live.tags.map(({ key }) => key)).not.toContain('team')
    expect([scene.deployments(), scene.active(), (await world.plan(plain)).result]).toEqual([
      2,
      [1],
      'unchanged',
    ])

    expect((await world.apply(object)).result).toBe('done')
    expect([scene.deployments(), (await world.plan(object)).result]).toEqual([3, 'unchanged'])
  })

  test('a member removed from a list item is reset, though AWS then fills it in', async () => {
    const { world, scene } = await empty()
    const connect = (namespace, more) =>
      web('v1', {
        service: {
          serviceConnectConfiguration: {
            enabled: true,
            namespace,
            services: [{ portName: 'http', ...more }],
          },
        },
      })
    const live = () => scene.live().deployments[0].serviceConnectConfiguration
    await world.apply(connect('mesh', { discoveryName: 'shop' }))
    await world.apply(connect('mesh'))
    const before = live()
    expect(before.services[0].discoveryName).toBe('http')
    await world.apply(connect('other'))
    expect(live().namespace).not.toBe(before.namespace)
    expect([scene.deployments(), (await world.plan(connect('other'))).result]).toEqual([3, 'unchanged'])
  })

  test('adopting a matching service starts no rollout, however it is spelled', async () => {
    const { world, scene } = await empty()
    const arn = 'arn:aws:iam::123456789012:role/run'
    await scene.existing(
      { ...definition('v1', DETAILED), executionRoleArn: arn, tags: [{ key: 'by', value: 'terraform' }] },
      EVERYTHING,
    )
    const container = {
      ...DETAILED,
      environment: [{ name: 'B' }, { name: 'A', value: 1 }],
      essential: true,
      privileged: false,
    }
    const taskDefinition = {
      ...definition('v1', container),
      cpu: '.25 vcpu',
      memory: '.5 gb',
      executionRoleArn: 'run',
    }
    expect((await world.apply(web('v1', { taskDefinition, service: EVERYTHING }))).objects[0].reason).toBe(
      'NotOwned',
    )
    const { result } = await world.apply(
      web('v1', { taskDefinition, service: EVERYTHING, adopt: true, restartAt: 'now' }),
    )
    expect([result, new Set(world.writes())]).toEqual(['done', new Set(['TagResource'])])
  })

  test('the user that ECS gives a FireLens container is no reason for a rollout', async () => {
    const { world, scene } = await empty()
    const container = { firelensConfiguration: { type: 'fluentbit' } }
    await scene.existing(definition('v1', container))
    const { result } = await world.apply(web('v1', { container, adopt: true }))
    expect([result, scene.deployments()]).toEqual(['done', 1])
  })

  test('an imported service is applied without a release, even if its tag has moved', async () => {
    const { world, scene } = await empty()
    await scene.existing(definition(scene.push('latest', 'first').image, DETAILED), {
      ...EVERYTHING,
      deploymentConfiguration: undefined,
    })
    scene.push('latest', 'second')
    const object = await world.clock.run(importResource('EcsService', ['prod', 'web'], world.options))
    expect(object.spec).toMatchObject({ adopt: true, initialCount: 2, tags: { team: 'shop' } })
    expect(JSON.stringify(object.spec)).not.toMatch(
      /essential|hostPort|requiresAttributes|REPLICA|maximumPercent/,
    )
    expect([(await world.apply(object)).result, new Set(world.writes())]).toEqual([
      'done',
      new Set(['TagResource']),
    ])
  })

  test("drift is corrected, other people's fields survive, and a fight is given up", async () => {
    const { world, scene } = await empty()
    const object = web('v1', { service: { deploymentConfiguration: { maximumPercent: 150 } } })
    await world.converge(object)
    await scene.aws.tagResource({
      resourceArn: scene.live().serviceArn,
      tags: [{ key: 'theirs', value: '1' }],
    })
    await scene.update({
      enableExecuteCommand: true,
      deploymentConfiguration: { maximumPercent: 300, minimumHealthyPercent: 50 },
      networkConfiguration: network('subnet-9'),
    })
    await world.clock.advance(8 * MINUTE)
    expect(scene.live()).toMatchObject({
      enableExecuteCommand: true,
      deploymentConfiguration: { maximumPercent: 150, minimumHealthyPercent: 50 },
    })
    expect(scene.live().networkConfiguration.awsvpcConfiguration.subnets).toHaveLength(2)
    expect(scene.live().tags).toContainEqual({ key: 'theirs', value: '1' })

    const theirs = await scene.register(definition('theirs'))
    for (let round = 0; round < 4; round++) {
      await scene.update({ taskDefinition: theirs })
      await world.clock.advance(5 * MINUTE)
    }
    expect(world.report(object)).toMatchObject({
      reason: 'Contested',
      message: expect.stringContaining('taskDefinition'),
    })
  })

  test("a count that is left out is autoscaling's, through releases and after it was declared", async () => {
    const { world, scene } = await empty()
    const scaled = { service: { desiredCount: undefined }, initialCount: 3 }
    await world.apply(web('v1', scaled))
    expect(scene.serving().healthy).toBe(3)
    await world.apply(web('v1', { service: { desiredCount: 5 } }))
    expect(scene.serving().healthy).toBe(5)
    await scene.update({ desiredCount: 7 })
    await world.apply(web('v2', scaled))
    expect(scene.serving()).toMatchObject({ healthy: 7, taskDefinitions: ['web:2'] })
  })

  test.each([
    [
      'on EC2',
      {
        launchType: 'EC2',
        desiredCount: 2,
        placementStrategy: [
          { type: 'spread', field: 'host' },
          { type: 'binpack', field: 'memory' },
        ],
      },
    ],
    ['as a DAEMON', { launchType: 'EC2', schedulingStrategy: 'DAEMON' }],
    [
      'behind a Classic Load Balancer',
      {
        desiredCount: 2,
        role: 'elb',
        loadBalancers: [{ loadBalancerName: 'old', containerName: 'app', containerPort: 80 }],
      },
    ],
  ])('a service %s is created, released, rolled back and deleted', async (_, service) => {
    const { world, scene } = await empty()
    await world.apply(ec2(service))
    expect([scene.tags(), (await world.plan(ec2(service))).result]).toEqual([['v1'], 'unchanged'])
    expect([(await world.apply(ec2(service, 'v2'))).result, scene.tags()]).toEqual(['done', ['v2']])
    expect([(await world.apply(ec2(service, 'crash'))).objects[0].reason, scene.tags()]).toEqual([
      'RolledBack',
      ['v2'],
    ])
    await world.remove(ec2(service))
    expect([scene.live().status, scene.active()]).toEqual(['INACTIVE', []])
  })

  test('a service moves from awsvpc to bridge networking, and to another family', async () => {
    const { world, scene } = await empty()
    await world.apply(
      web('v1', { service: { launchType: 'EC2' }, taskDefinition: definition('v1', {}, 'old') }),
    )
    expect((await world.apply(ec2({ launchType: 'EC2' }, 'v2'))).result).toBe('done')
    expect([scene.tags(), scene.live().networkConfiguration, scene.active('old')]).toEqual([
      ['v2'],
      undefined,
      [1],
    ])
  })

  test.each([
    [{ launchType: 'EC2' }, {}, 'CreateOnlyField', 'service.launchType: "FARGATE" -> "EC2"'],
    [{ schedulingStrategy: 'DAEMON' }, {}, 'CreateOnlyField', 'service.schedulingStrategy'],
    [{}, { deploymentController: { type: 'CODE_DEPLOY' } }, 'UnsupportedController', 'CODE_DEPLOY'],
    [{ deploymentController: { type: 'EXTERNAL' } }, {}, 'UnsupportedController', 'EXTERNAL'],
  ])(
    'declaring %j for a service with %j stalls and writes nothing',
    async (service, existing, reason, words) => {
      const { world, scene } = await empty()
      await scene.existing(definition('v1'), existing)
      const { objects } = await world.apply(web('v2', { service, adopt: true }))
      expect([objects[0], world.writes()]).toMatchObject([
        { reason, message: expect.stringContaining(words) },
        [],
      ])
    },
  )

  test('what AWS refuses is not sent again, but a role that is not yet visible is', async () => {
    const { world, scene } = await empty()
    const refused = web('v1', { taskDefinition: { ...definition('v1'), memory: 256 } })
    expect((await world.converge(refused, 'AwsRefused')).message).toContain('No Fargate configuration')
    await world.clock.advance(5 * MINUTE)
    expect(world.writes()).toEqual(['RegisterTaskDefinition'])

    let lagging = 2
    const fault = new Fault('InvalidParameterException', 'Unable to assume the service linked role.')
    world.sandbox.intercept((call) =>
      call.operation === 'CreateService' && lagging-- > 0 ? fault : undefined,
    )
    await world.converge(web('v1'))
    expect(scene.tags()).toEqual(['v1'])
  })

  test('taskDefinitionArn runs an existing revision, which deletion leaves registered', async () => {
    const { world, scene } = await empty()
    const named = (taskDefinitionArn) => web('v1', { taskDefinition: undefined, taskDefinitionArn })
    await world.apply(named(await scene.register(definition('v1'))))
    expect((await world.apply(named('web:9'))).objects[0].reason).toBe('TaskDefinitionNotFound')
    await scene.register(definition('v2'))
    expect([(await world.apply(named('web:2'))).result, scene.tags()]).toEqual(['done', ['v2']])
    await world.remove(named('web:2'))
    expect(scene.active()).toEqual([1, 2])
  })

  test('only its own old revisions are deregistered, and never the one to roll back to', async () => {
    const { world, scene } = await empty()
    await scene.register(definition('theirs'))
    await world.apply(web('v1'))
    for (let round = 0; round < 6; round++) await world.apply(web(`crash-${round}`))
    expect([scene.tags(), scene.active().slice(0, 2)]).toEqual([['v1'], [1, 2]])
    await world.apply(web('v2'))
    expect(scene.active()).toEqual([1, 2, 5, 6, 7, 8, 9])
  })

  test('one manifest applied to two clusters deregisters no revision of the other', async () => {
    const { world, scene } = await empty()
    await scene.aws.createCluster({ clusterName: 'staging' })
    const staging = web('v2', { cluster: 'staging' })
    await world.apply(web('v1'))
    await world.apply(staging)
    await world.remove(staging)
    expect(scene.active()).toEqual([1])
  })

  test('deletion drains first, and the name can be used again at once', async () => {
    const { world, scene } = await empty()
    await world.apply(web('v1'))
    let running: unknown
    world.sandbox.intercept((call) => {
      if (call.operation === 'DeleteService') running = scene.live().runningCount
    })
    await world.remove(web('v1'))
    expect([running, scene.live().status, scene.active()]).toEqual([0, 'INACTIVE', []])
    expect([(await world.apply(web('v1'))).result, scene.tags()]).toEqual(['done', ['v1']])
  })

  test('a missing cluster stalls, and does not block deletion', async () => {
    const world = await createWorld({ switches })
    expect((await world.apply(web('v1'))).objects[0].reason).toBe('ClusterNotFound')
    expect([(await world.remove(web('v1'))).result, world.writes()]).toEqual(['done', []])
  })
})

test('fifty unchanged services cost a fresh process six calls', async () => {
  const world = await createWorld()
  await setScene(world)
  const objects = Array.from({ length: 50 }, (_, index) => web('v1', { interval: '5m' }, `web-${index}`))
  expect((await world.apply(objects)).result).toBe('done')
  for (const run of [world.plan, world.apply]) {
    world.forget()
    expect((await run(objects)).objects.every(({ state }) => state === 'Ready')).toBe(true)
    expect(world.calls()).toHaveLength(6)
  }
})
