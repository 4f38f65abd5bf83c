import { CloudWatch } from '@aws-sdk/client-cloudwatch'
import { Fault } from '@evenkeel/sandbox'
import { describe, expect, test } from 'vitest'
import { definition, network, setScene, web } from '../../../../../test/scenes/ecs-service/services.ts'
import { createWorld, HOUR, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const count = (world, operation) => world.writes().filter((name) => name === operation).length
const results = (world, object) =>
  world.status(object).history.map(({ revision, result }) => `${revision} ${result}`)

describe.each(SWITCH_SETTINGS)('with the unverified switches %s', (_, switches) => {
  async function served(spec) {
    const world = await createWorld({ switches })
    const scene = await setScene(world)
    const object = web('v1', spec)
    await world.converge(object)
    world.forget()
    return { world, scene, object }
  }

  /** Lets time pass while evenkeel can reach nothing. */
  async function whileDown(world, ms) {
    const end = world.sandbox.intercept((call) => (call.accessKeyId === 'sandbox' ? undefined : 'fail'))
    await world.clock.advance(ms)
    end()
  }

  test('a new service is Ready only once its tasks are healthy, and is then left in silence', async () => {
    const { world, scene, object } = await served()
    expect(scene.serving()).toMatchObject({ healthy: 2, taskDefinitions: ['web:1'] })
    expect(scene.live().deploymentConfiguration.deploymentCircuitBreaker).toEqual({
      enable: true,
      rollback: true,
    })
    let saves = 0
    world.onSave = () => saves++
    await world.clock.advance(10 * MINUTE)

    expect(saves).toBe(0)
    expect(new Set(world.calls().map((call) => call.operation))).toEqual(new Set(['DescribeServices']))
    expect(world.status(object).outputs).toMatchObject({ taskDefinition: 'web:1', serviceName: 'web' })
  })

  test('a release takes one registration and one update, and its history says what changed', async () => {
    const { world, scene, object } = await served()
    await world.converge(web('v2'))
    expect(scene.tags()).toEqual(['v2'])
    expect([count(world, 'RegisterTaskDefinition'), count(world, 'UpdateService')]).toEqual([1, 1])
    expect(world.status(object).history[0]).toMatchObject({
      revision: 'web:2',
      result: 'Succeeded',
      summary: 'app.image: example/web:v2',
    })
  })

  test.each([
    ['crash', {}, /container app exited with code 1 \(Essential.*log stream ecs\/app\/\w{32} in \/ecs\/web/],
    ['oom', {}, /container app exited with code 137 \(OutOfMemoryError/],
    ['unhealthy', {}, /container app was unhealthy \(Task failed container health checks/],
    ['missing', {}, /container app could not start \(CannotPullContainerError.*not found/i],
    ['v2', { secrets: [{ name: 'KEY', valueFrom: 'missing-key' }] }, /can't find the specified secret/],
  ])(
    'a release of %s is rolled back before ECS has counted a failure, and is not repeated',
    async (tag, container, cause) => {
      const { world, scene } = await served()
      const bad = web(tag, { container })
      await world.converge(bad, 'RollingBack')
      expect(scene.live().deployments.map((each) => each.failedTasks)).toEqual([0, 0])
      const { reason, message } = await world.until(bad, 'Stalled')
      expect([reason, message]).toEqual(['RolledBack', expect.stringMatching(cause)])
      expect(scene.serving()).toMatchObject({ healthy: 2, taskDefinitions: ['web:1'] })

      world.forget()
      await world.restart()
      await world.clock.advance(10 * MINUTE)
      expect([world.writes(), world.report(bad).reason]).toEqual([[], 'RolledBack'])
      expect(world.calls().map((call) => call.operation)).not.toContain('ListTasks')
      expect(results(world, bad)).toEqual(['web:2 Failed', 'web:1 Succeeded'])
    },
  )

  test('one missing image is enough, but one crash is not', async () => {
    const one = { service: { desiredCount: 1 } }
    const { world, scene } = await served(one)
    scene.simulated().conditions.mishaps.push('crash')
    await world.converge(web('v2', one))
    expect(scene.tags()).toEqual(['v2'])

    const { message } = await world.converge(web('missing', one), 'Stalled')
    expect(message).toMatch(/^The release of web:3 failed. Container app could not start/)
  })

  test('the threshold grows with the service, and can be set', async () => {
    const large = { service: { desiredCount: 50 } }
    const { world, scene } = await served(large)
    scene.simulated().conditions.mishaps.push('crash', 'crash', 'oom', 'crash')
    await world.converge(web('v2', large))
    scene.simulated().conditions.mishaps.push('crash')
    await world.converge(web('v3', { ...large, failureThreshold: 1 }), 'RolledBack')
    expect(scene.tags()).toEqual(['v2'])
  })

  test('Spot interruptions and pulls that time out are not held against a release', async () => {
    const { world, scene } = await served()
    scene.simulated().conditions.mishaps.push('timeout', 'timeout')
    await world.converge(web('v2'), 'RollingOut')
    await world.clock.until(() => scene.live().deployments[0].runningCount === 2)
    scene.simulated().interrupt('prod', 'web', 2)
    await world.until(web('v2'), 'Ready')
    expect(results(world, web('v2'))).toEqual(['web:2 Succeeded', 'web:1 Succeeded'])
  })

  test('a lack of capacity is waited out, and retried if ECS rolls back first', async () => {
    const { world, scene } = await served()
    scene.simulated().withholdCapacity(12 * MINUTE)
    const { message } = await world.converge(web('v2'), 'WaitingForCapacity')
    expect(message).toContain('Capacity is unavailable')
    await world.until(web('v2'), 'Ready')
    expect(scene.tags()).toEqual(['v2'])
    expect(world.events.map((event) => event.state)).not.toContain('Stalled')
  })

  test('a launch that keeps timing out is tried again a few times, and then given up', async () => {
    const { world, scene } = await served({ interval: '5m' })
    await world.converge(web('timeout', { interval: '5m' }), 'WaitingToRetry')
    const { message } = await world.until(web('timeout'), 'RolledBack', 3 * HOUR)
    expect([message, scene.deployments()]).toEqual([expect.stringContaining('i/o timeout'), 5])
  })

  test('a release that neither fails nor becomes healthy is rolled back at the deadline', async () => {
    const { world, scene } = await served()
    const { message } = await world.converge(web('hang', { progressDeadline: '5m' }), 'RolledBack')
    expect([message, scene.tags()]).toEqual([expect.stringContaining('no progress'), ['v1']])
  })

  test.each([
    ['its tasks', 20 * MINUTE, /container app was unhealthy/],
    ['only its record', 3 * HOUR, /circuit breaker threshold was exceeded/],
  ])(
    'a release that ECS rolled back while we were down is a failure, going by %s',
    async (_, outage, cause) => {
      const { world, scene } = await served()
      await world.converge(web('unhealthy'), 'RollingOut')
      await whileDown(world, outage)
      expect(scene.live().deployments).toMatchObject([{ rolloutState: 'COMPLETED' }])
      await world.restart()
      expect((await world.until(web('unhealthy'), 'RolledBack')).message).toMatch(cause)
      expect(scene.deployments()).toBe(2)
    },
  )

  test("a release that somebody else's replaces has not failed, and goes out again", async () => {
    const { world, scene, object } = await served()
    await world.converge(web('v2'), 'RollingOut')
    await scene.update({ taskDefinition: await scene.register(definition('theirs')) })
    await world.until(object, 'Ready')
    expect(scene.tags()).toEqual(['v2'])
    expect(results(world, object)).toEqual(['web:2 Succeeded', 'web:1 Succeeded'])
  })

  test('a release at a count of 0 is untested, and is rolled back once its tasks fail', async () => {
    const scaled = { service: { desiredCount: undefined } }
    const { world, scene } = await served(scaled)
    await scene.update({ desiredCount: 0 })
    const bad = web('crash', scaled)
    expect(await world.converge(bad)).toMatchObject({
      reason: 'ScaledToZero',
      message: expect.stringContaining('No task has tested it'),
    })

    await scene.update({ desiredCount: 3 })
    await world.until(bad, 'RolledBack')
    expect(scene.serving()).toMatchObject({ healthy: 3, taskDefinitions: ['web:1'] })
  })

  test.each([
    ['the old tasks still run', {}],
    ['the old tasks are gone', { minimumHealthyPercent: 0, maximumPercent: 100 }],
  ])(
    'a rollback restores every field that starts a deployment, and no count, when %s',
    async (_, deploymentConfiguration) => {
      const base = { desiredCount: undefined, deploymentConfiguration }
      const { world, scene } = await served({ service: base })
      await scene.update({ desiredCount: 6 })
      await world.clock.advance(5 * MINUTE)
      const service = {
        ...base,
        networkConfiguration: network('subnet-9'),
        loadBalancers: [{ targetGroupArn: 'arn:tg', containerName: 'app', containerPort: 80 }],
        serviceConnectConfiguration: { enabled: true, namespace: 'mesh' },
        platformVersion: '1.3.0',
      }
      const { message } = await world.converge(web('unhealthy', { service }), 'RolledBack')
      expect(message).toContain('Task failed ELB health checks')
      const live = scene.live()
      expect(live).toMatchObject({ desiredCount: 6, loadBalancers: [], platformVersion: 'LATEST' })
      expect(live.networkConfiguration.awsvpcConfiguration.subnets.toSorted()).toEqual([
        'subnet-1',
        'subnet-2',
      ])
      expect([live.deployments[0].serviceConnectConfiguration, scene.tags()]).toEqual([undefined, ['v1']])
    },
  )

  test('a rollback registers the good revision again if another tool deregistered it', async () => {
    const service = { deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 } }
    const { world, scene } = await served({ service })
    await scene.aws.deregisterTaskDefinition({ taskDefinition: 'web:1' })
    await world.converge(web('crash', { service }), 'RolledBack')
    expect(scene.serving()).toMatchObject({ taskDefinitions: ['web:3'], images: ['example/web:v1'] })
  })

  test.each(['RollingOut', 'RollingBack', 'RolledBack'])(
    'a fix goes out at once while %s, and leaves no trace of the failure',
    async (reason) => {
      const { world, scene, object } = await served()
      await world.converge(web('crash'), reason)
      await world.clock.advance(SECOND)
      world.forget()
      world.set(web('v3'))
      await world.clock.advance(SECOND)
      expect(scene.live().taskDefinition).toMatch(/web:3$/)

      await world.until(object, 'Ready')
      expect([scene.tags(), count(world, 'UpdateService')]).toEqual([['v3'], 1])
      expect(JSON.stringify(world.events.filter((event) => event.type === 'status'))).not.toMatch(
        /fail|exited|web:2/,
      )
    },
  )

  test('going back to the old spec reuses its revision', async () => {
    const { world, scene, object } = await served()
    await world.converge(web('crash'), 'RolledBack')
    world.forget()
    await world.converge(object)
    expect(world.writes()).toEqual(['TagResource', 'TagResource'])
    await world.converge(web('v3'))
    await world.converge(object)
    expect([scene.serving().taskDefinitions, scene.active()]).toEqual([['web:1'], [1, 2, 3]])
  })

  test('a failing release is still undone while its fix waits for an image', async () => {
    const { world, scene } = await served()
    await world.converge(web('crash'), 'RollingOut')
    const fix = web(scene.push('other').image.replace('other', 'fix'))
    await world.converge(fix, 'WaitingForImage')
    await world.clock.advance(5 * MINUTE)
    expect(scene.live().taskDefinition).toMatch(/web:1$/)
    scene.push('fix')
    await world.until(fix, 'Ready')
    expect(scene.tags()).toEqual(['fix'])
  })

  test('a failed first release stalls, and takes a fix like any other', async () => {
    const world = await createWorld({ switches })
    const scene = await setScene(world)
    const { reason, message } = await world.converge(web('crash'), 'Stalled')
    expect([reason, message]).toEqual([
      'ReleaseFailed',
      expect.stringMatching(/code 1.*no healthy revision to return to/),
    ])
    await world.clock.advance(20 * MINUTE)
    expect([scene.deployments(), world.report(web('crash')).reason]).toEqual([1, 'ReleaseFailed'])
    await world.converge(web('v2'))
    expect(scene.tags()).toEqual(['v2'])
  })

  test('a reconcile request, or another apply, tries a failed release once more', async () => {
    const world = await createWorld({ switches })
    const scene = await setScene(world)
    const { mishaps } = scene.simulated().conditions
    mishaps.push('oom', 'oom')
    expect((await world.apply(web('v1'))).result).toBe('stalled')
    expect((await world.apply(web('v1'))).result).toBe('done')

    mishaps.push('oom', 'oom')
    await world.converge(web('v2'), 'RolledBack')
    world.requestReconcile(web('v2'))
    await world.until(web('v2'), 'Ready')
    expect([scene.tags(), scene.active()]).toEqual([['v2'], [1, 2]])
  })

  test('a restart works although another tool deregistered the running revision', async () => {
    const { world, scene } = await served()
    await scene.aws.deregisterTaskDefinition({ taskDefinition: 'web:1' })
    await world.converge(web('v1', { restartAt: 'now' }))
    expect([scene.serving().taskDefinitions, scene.deployments()]).toEqual([['web:2'], 2])
  })

  test('a fix goes out although the rollback is denied', async () => {
    const { world } = await served()
    const denied = new Fault('AccessDeniedException', 'Not allowed', 403)
    world.sandbox.intercept(({ operation }) => (operation === 'StopServiceDeployment' ? denied : undefined))
    const unbroken = {
      service: { deploymentConfiguration: { deploymentCircuitBreaker: { enable: false, rollback: false } } },
    }
    await world.converge(web('crash', unbroken), 'AccessDenied')
    const fix = web('v2', unbroken)
    await world.converge(fix, 'Ready', 10 * MINUTE)
    expect(results(world, fix)[0]).toBe('web:3 Succeeded')
  })

  test('an update that AWS refused is a failed release, which the old spec need not undo', async () => {
    const { world, object } = await served()
    const loadBalancers = [{ targetGroupArn: 'arn:tg', containerName: 'typo', containerPort: 80 }]
    await world.converge(web('v1', { service: { loadBalancers } }), 'AwsRefused')
    await world.converge(object)
    expect(results(world, object)).toEqual(['web:1 Failed', 'web:1 Succeeded'])
  })

  test('a rollout that waits for protected old tasks stalls at the deadline, and is not rolled back', async () => {
    const { world, scene } = await served()
    const object = web('hang', { progressDeadline: '5m' })
    await world.converge(object, 'RollingOut')
    await world.clock.advance(2 * MINUTE)
    const message = '(service web) was unable to scale in due to (reason 2 tasks under protection)'
    scene
      .simulated()
      .service('prod', 'web')
      .scheduler.events.unshift({ message, createdAt: new Date(world.clock.now()) })
    expect((await world.until(object, 'Stalled')).reason).toBe('ProgressDeadlineExceeded')
    expect(scene.live().taskDefinition).toMatch(/web:2$/)
  })

  test('a service whose load balancer finds every task unhealthy is not Ready, though they still run', async () => {
    const { world, scene, object } = await served()
    const { events, live } = scene.simulated().service('prod', 'web').scheduler
    for (const { arn } of live) {
      const message = `(service web) (task ${arn.split('/').at(-1)}) (port 80) is unhealthy in (target-group arn:tg)`
      events.unshift({ message, createdAt: new Date(world.clock.now()) })
    }
    expect((await world.until(object, 'NoHealthyTasks')).message).toContain('is unhealthy in')
  })

  test('a scale-out that waits for capacity leaves it Ready, even once ECS has dropped the older events', async () => {
    const scaled = { service: { desiredCount: undefined }, initialCount: 2, interval: '5m' }
    const { world, scene } = await served(scaled)
    scene.simulated().withholdCapacity(2 * HOUR)
    await scene.update({ desiredCount: 3 })
    await world.clock.advance(70 * MINUTE)
    expect([scene.serving().healthy, world.events]).toEqual([2, []])
  })

  test('a failed first release that is scaled to 0 is not said to be rolled back', async () => {
    const world = await createWorld({ switches })
    await setScene(world)
    await world.converge(web('crash'), 'ReleaseFailed')
    world.set(web('crash', { service: { desiredCount: 0 } }))
    await world.clock.advance(10 * MINUTE)
    expect(world.report(web('crash')).reason).toBe('ReleaseFailed')
  })

  test('a count still changes after a failed release, and does not repeat it', async () => {
    const { world, scene } = await served()
    await world.converge(web('crash'), 'RolledBack')
    world.set(web('crash', { service: { desiredCount: 4 } }))
    await world.clock.advance(5 * MINUTE)
    expect([scene.serving().healthy, scene.deployments(), world.report(web('crash')).reason]).toEqual([
      4,
      2,
      'RolledBack',
    ])
  })

  test('restartAt replaces the tasks once for each value, and a failed restart is undone', async () => {
    const { world, scene } = await served()
    await world.converge(web('v1', { restartAt: 'monday' }))
    await world.restart({ wipe: true })
    await world.clock.advance(3 * MINUTE)
    await world.converge(web('v1'))
    expect([scene.deployments(), scene.active()]).toEqual([2, [1]])

    scene.simulated().conditions.mishaps.push('crash', 'crash')
    await world.converge(web('v1', { restartAt: 'tuesday' }), 'RolledBack')
    await world.clock.advance(5 * MINUTE)
    expect([scene.deployments(), scene.serving().healthy]).toEqual([3, 2])
  })

  test('a service that loses its tasks is not Ready until they are back, but one lost task changes nothing', async () => {
    const { world, scene, object } = await served({ interval: '10s' })
    scene.simulated().interrupt('prod', 'web', 1)
    await world.clock.advance(5 * MINUTE)
    expect(world.events).toEqual([])

    scene.simulated().conditions.mishaps.push('unhealthy', 'unhealthy', 'crash', 'crash')
    scene.simulated().interrupt('prod', 'web', 2)
    await world.until(object, 'NoHealthyTasks')
    await world.until(object, 'Ready')
    expect([scene.serving().healthy, world.writes()]).toEqual([2, []])
  })

  test.each([
    [{ strategy: 'BLUE_GREEN', bakeTimeInMinutes: 10 }, 10],
    [{ strategy: 'CANARY' }, 10],
    [{ strategy: 'LINEAR', linearConfiguration: { stepPercent: 25, stepBakeTimeInMinutes: 4 } }, 12],
    [{ alarms: { enable: true, rollback: true, alarmNames: ['errors'] } }, 5],
  ])('the strategy %j is followed to its end', async (deploymentConfiguration, minutes) => {
    const advancedConfiguration = { alternateTargetGroupArn: 'arn:green', productionListenerRule: 'arn:rule' }
    const loadBalancers = [
      { targetGroupArn: 'arn:blue', containerName: 'app', containerPort: 80, advancedConfiguration },
    ]
    const spec = { service: { deploymentConfiguration, loadBalancers }, progressDeadline: '8m' }
    const { world, scene } = await served(spec)
    const began = world.clock.now()
    await world.converge(web('v2', spec))
    expect(world.clock.now() - began).toBeGreaterThan(minutes * MINUTE)
    expect([scene.tags(), count(world, 'UpdateService')]).toEqual([['v2'], 1])
    expect(world.events.map((event) => event.state)).not.toContain('Stalled')
  })

  test.each([true, false])(
    'an alarm during the bake time fails the release, with its rollback %s',
    async (rollback) => {
      const alarms = { enable: true, rollback, alarmNames: ['errors'] }
      const spec = {
        service: { deploymentConfiguration: { strategy: 'BLUE_GREEN', bakeTimeInMinutes: 5, alarms } },
      }
      const { world, scene } = await served(spec)
      await world.converge(web('v2', spec), 'Baking')
      const cloudWatch = world.client(CloudWatch)
      await cloudWatch.putCompositeAlarm({ AlarmName: 'errors', AlarmRule: 'ALARM(5xx)' })
      await cloudWatch.setAlarmState({
        AlarmName: 'errors',
        StateValue: 'ALARM',
        StateReason: 'Too many errors',
      })
      expect((await world.until(web('v2'), 'RolledBack')).message).toContain('Alarm errors fired')
      expect(scene.tags()).toEqual(['v1'])
    },
  )

  test('a pause hook stalls a release at the deadline, and holds it until somebody continues it', async () => {
    const lifecycleHooks = [{ targetType: 'PAUSE', lifecycleStages: ['POST_SCALE_UP'] }]
    const spec = {
      service: { deploymentConfiguration: { strategy: 'BLUE_GREEN', lifecycleHooks } },
      progressDeadline: '3m',
    }
    const { world, scene } = await served(spec)
    await world.converge(web('v2', spec), 'Paused')
    await world.clock.advance(5 * MINUTE)
    expect(world.report(web('v2')).reason).toBe('ProgressDeadlineExceeded')
    const [, hookId, serviceDeploymentArn] = /hook (\S+)\. .* on (\S+)\./.exec(
      world.report(web('v2')).message,
    )
    await scene.aws.continueServiceDeployment({ serviceDeploymentArn, hookId })
    await world.until(web('v2'), 'Ready')
    expect(scene.tags()).toEqual(['v2'])
  })

  test('lagging reads cause no second deployment and no early Ready', async () => {
    const { world, scene, object } = await served({ interval: '5s' })
    world.sandbox.intercept(() => 'stale')
    await world.clock.advance(6 * SECOND)
    await world.converge(web('v2', { interval: '5s' }), 'RollingOut')
    await world.converge(object)
    expect([scene.tags(), scene.deployments(), scene.live().deployments.length]).toEqual([['v1'], 3, 1])
  })
})

describe('going back', () => {
  async function served(...objects) {
    const world = await createWorld()
    const scene = await setScene(world)
    for (const object of objects) await world.converge(object)
    return { world, scene }
  }
  const unusable = { vars: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'absent', key: 'a' } } }] }

  test('a rejection outlives the status', async () => {
    const { world, scene } = await served(web('v1'))
    await world.converge(web('crash'), 'RolledBack')
    await world.restart({ wipe: true })
    await world.until(web('crash'), 'Rejected')
    expect([scene.tags(), scene.deployments()]).toEqual([['v1'], 2])
  })

  test('a release that ECS rolled back is found from the mark alone', async () => {
    const { world, scene } = await served(web('v1'))
    await world.converge(web('unhealthy'), 'RollingOut')
    const end = world.sandbox.intercept((call) => (call.accessKeyId === 'sandbox' ? undefined : 'fail'))
    await world.clock.advance(20 * MINUTE)
    await world.restart({ wipe: true })
    end()
    await world.until(web('unhealthy'), 'RolledBack')
    expect([scene.tags(), scene.deployments()]).toEqual([['v1'], 2])
  })

  test('a release is rolled back while the spec cannot be used', async () => {
    const { world, scene } = await served(web('v1'))
    await world.converge(web('crash'), 'RollingOut')
    world.set(web('crash', unusable))
    await world.clock.advance(3 * MINUTE)
    expect([scene.live().taskDefinition, scene.tags()]).toEqual([expect.stringMatching(/web:1$/), ['v1']])
  })

  test('a pin is followed while the rest of the spec cannot be used', async () => {
    const { world, scene } = await served(web('v1'), web('v2'))
    const pinned = web('v2', { ...unusable, taskDefinition: undefined, taskDefinitionArn: 'web:1' })
    world.set(pinned)
    await world.clock.advance(8 * MINUTE)
    expect([scene.tags(), scene.deployments()]).toEqual([['v1'], 3])
    expect(results(world, pinned)).toEqual(['web:1 Succeeded', 'web:2 Succeeded', 'web:1 Succeeded'])
  })

  test('an edit that needs no deployment does not stop the progress deadline', async () => {
    const { world } = await served(web('v1'))
    await world.converge(web('hang', { progressDeadline: '5m' }), 'RollingOut')
    await world.converge(web('hang', { progressDeadline: '5m', failureThreshold: 3 }), 'RolledBack')
  })

  test('a rollback that ECS refuses does not hold up the fix', async () => {
    const service = { deploymentConfiguration: { minimumHealthyPercent: 0, maximumPercent: 100 } }
    const { world, scene } = await served(web('v1', { service }))
    const fault = new Fault('InvalidParameterException', 'The target group does not exist.')
    world.sandbox.intercept(({ operation, input }) =>
      operation === 'StopServiceDeployment' ||
      (operation === 'UpdateService' && input.taskDefinition === 'web:1')
        ? fault
        : undefined,
    )
    const { message } = await world.converge(web('crash', { service }), 'RollbackFailed')
    expect(message).toContain('The target group does not exist')
    await world.converge(web('v3', { service }))
    expect(scene.tags()).toEqual(['v3'])
  })
})

describe('while ECS leaves an UNHEALTHY task running', () => {
  async function unhealthyRelease(service = {}) {
    const world = await createWorld()
    const scene = await setScene(world)
    const spec = { service, container: { healthCheck: { command: ['CMD', 'true'] } } }
    await world.converge(web('v1', spec))
    const object = web('unhealthy', spec)
    await world.converge(object, 'RollingOut')
    const [deployment] = scene.live().deployments
    const tasks = () =>
      scene
        .simulated()
        .service('prod', 'web')
        .scheduler.tasks.map((task) => task.describe())
        .filter(({ startedBy }) => startedBy === deployment.id)
    return { world, scene, object, tasks }
  }

  test('the release is rolled back without waiting for it to stop', async () => {
    const { world, scene, object, tasks } = await unhealthyRelease()
    const { message } = await world.until(object, 'RolledBack')
    expect(message).toMatch(/2 tasks failed: container app was unhealthy.*log stream/)
    expect(tasks().map(({ stoppedReason }) => stoppedReason)).toEqual(
      Array(2).fill(expect.stringContaining('Scaling activity')),
    )
    expect(scene.tags()).toEqual(['v1'])
  })

  test('it is not held against the release during the grace period', async () => {
    const { world, object, tasks } = await unhealthyRelease({ healthCheckGracePeriodSeconds: 600 })
    await world.clock.advance(9 * MINUTE)
    expect(tasks().map(({ healthStatus }) => healthStatus)).toEqual(['UNHEALTHY', 'UNHEALTHY'])
    expect(world.report(object).reason).toBe('RollingOut')
    await world.until(object, 'RolledBack')
  })
})
