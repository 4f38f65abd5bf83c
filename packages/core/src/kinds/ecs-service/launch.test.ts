import { describe, expect, test } from 'vitest'
import { definition, setScene, web } from '../../../../../test/scenes/ecs-service/services.ts'
import { of, service } from '../../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR, MINUTE, SECOND } from '../../../../../test/support/index.ts'
import { SWITCH_SETTINGS } from '../../../../../test/support/switches.ts'

const withRole = (taskRoleArn) => web('v2', { taskDefinition: { ...definition('v2'), taskRoleArn } })

function withMigration(tag) {
  const taskDefinition = definition('v2', { dependsOn: [{ containerName: 'migrate', condition: 'SUCCESS' }] })
  const [migrate] = definition(tag, {
    name: 'migrate',
    essential: false,
    portMappings: [],
  }).containerDefinitions
  taskDefinition.containerDefinitions.push(migrate)
  return web('v2', { taskDefinition })
}

describe.each(SWITCH_SETTINGS)('tasks that do not launch, with the unverified switches %s', (_, switches) => {
  async function served() {
    const world = await createWorld({ switches })
    const scene = await setScene(world)
    await world.converge(web('v1'))
    const states = () => world.events.map((event) => event.state)
    return { world, scene, states }
  }

  test('a role that cannot be assumed fails the release by name', async () => {
    const { world, scene } = await served()
    // A breaker that counts these failures trips too soon to tell them from a new role's, so there are retries.
    const within = switches.ecsBreakerCountsPlacement ? HOUR : 6 * MINUTE
    const { message } = await world.converge(withRole('untrusted'), 'RolledBack', within)
    expect(message).toMatch(/unable to assume the role 'arn:\S+role\/untrusted'/)
    expect(scene.tags()).toEqual(['v1'])
  })

  test('a role that IAM has only just made is waited for', async () => {
    const { world, scene, states } = await served()
    scene.simulated().conditions.rolesFrom = world.clock.now() + 2 * MINUTE
    await world.converge(withRole('new'))
    expect(scene.tags()).toEqual(['v2'])
    expect(states()).not.toContain('Stalled')
  })

  test('a container that others wait for is named, with its exit code and log stream', async () => {
    const { world, scene } = await served()
    const { message } = await world.converge(withMigration('crash'), 'RolledBack', 5 * MINUTE)
    expect(message).toMatch(
      /container migrate exited with code 1, so app cannot start; log stream ecs\/migrate\//,
    )
    expect(scene.tags()).toEqual(['v1'])
    await world.converge(withMigration('v2'))
  })

  test('an empty capacity provider is not held against the revision', async () => {
    const { world, scene, states } = await served()
    scene.simulated().conditions.mishaps.push(...Array(16).fill('unplaced'))
    expect((await world.converge(web('v2'), 'WaitingForCapacity')).message).toContain('NO ACTIVE INSTANCES')
    await world.until(web('v2'), 'Ready', 2 * HOUR)
    expect(states()).not.toContain('Stalled')
  })

  test('a registration that meets another of its family is made again', async () => {
    const { world, scene } = await served()
    scene.simulated().definitions.contend('web', 5 * SECOND)
    await world.converge(web('v2'))
    const registrations = world.calls().filter((call) => call.operation === 'RegisterTaskDefinition')
    expect(registrations.some((call) => call.outcome !== 'ok')).toBe(true)
    expect(scene.active()).toEqual([1, 2])
  })

  test("a stack's update is cancelled over a role that cannot be assumed", async () => {
    const world = await createWorld({ switches })
    await world.converge(of(service('example/web:v1')))
    const resources = service('example/web:v2')
    resources.Task.Properties.TaskRoleArn = 'untrusted'
    const { message } = await world.converge(of(resources), 'RolledBack', 15 * MINUTE)
    expect(message).toContain('unable to assume the role')
  })
})
