import { expect, onTestFinished, test, vi } from 'vitest'
import { createApi } from '../../../../test/scenes/api-deployment/apis.ts'
import { setScene, web } from '../../../../test/scenes/ecs-service/services.ts'
import { edgeOf, on, owning } from '../../../../test/scenes/edge-function/edge.ts'
import { queue, stack, template } from '../../../../test/scenes/stack/stacks.ts'
import { createWorld, HOUR, manifest } from '../../../../test/support/index.ts'
import { LocalHost } from '../library/local-host.ts'
import { References } from '../library/references.ts'
import { Store } from './store/store.ts'

/** Counts how often a stored object's name or namespace is read. Nothing can go through its peers without that. */
function countLooks() {
  let looks = 0
  const { set } = Store.prototype
  const spy = vi.spyOn(Store.prototype, 'set').mockImplementation(function (object) {
    for (const field of ['name', 'namespace']) {
      const value = object[field]
      Object.defineProperty(object, field, { enumerable: true, get: () => ++looks && value })
    }
    set.call(this, object)
  })
  onTestFinished(() => spy.mockRestore())
  return async (work) => {
    looks = 0
    await work()
    return looks
  }
}

const names = (count) => Array.from({ length: count }, (_, index) => `o${index}`)
const stackNamed = (name, spec) =>
  stack({ stackName: name, template: template({ Queue: queue() }), ...spec }, name)

/** Each names the one before it, in one of the three ways that there are. */
const chain = (count) =>
  names(count).map((name, index) => {
    const [earlier, key] = [`o${index - 1}`, 'Name']
    const links = [
      { dependsOn: [{ kind: 'Stack', name: earlier }] },
      { vars: [{ name: 'A', valueFrom: { outputRef: { kind: 'Stack', name: earlier, key } } }] },
      { vars: [{ name: 'A', valueFrom: { stackOutputRef: { stackName: earlier, key } } }] },
    ]
    return stackNamed(name, {
      template: template({ Queue: queue() }, { Outputs: { Name: { Value: name } } }),
      deletionPolicy: 'Delete',
      ...(index > 0 && links[index % 3]),
    })
  })

/** The steps whose looks grow faster than the objects do. For three times as many, a scan of peers gives up to nine. */
async function growth(small, steps) {
  const count = countLooks()
  const counts = []
  for (const size of [small, 3 * small]) {
    const each = {}
    for (const [name, step] of Object.entries(await steps(size))) each[name] = await count(step)
    counts.push(each)
  }
  return Object.keys(counts[0]).filter((name) => !(counts[1][name] / counts[0][name] < 4))
}

test('a one-shot run looks at each object of a chain equally often, however long that is', async () => {
  const faster = await growth(9, async (size) => {
    const world = await createWorld()
    const objects = chain(size)
    const host = new LocalHost({})
    return {
      async validate() {
        const taken = host.take(objects)
        const references = new References(taken, host)
        for (const object of taken) expect(await references.problemsOf(object)).toEqual([])
      },
      apply: async () => expect((await world.apply(objects)).result).toBe('done'),
      plan: async () => expect((await world.plan(objects)).result).toBe('unchanged'),
      delete: async () => expect((await world.remove(objects)).result).toBe('done'),
    }
  })
  expect(faster).toEqual([])
})

const MAKERS = {
  ApiDeployment: async (world, name) => (await createApi(world, 'HTTP')).object({}, name),
  EcsService: (_, name) => web('v1', {}, name),
  async ConcurrencyAlias(_, name, edge) {
    await edge.createFunction(name)
    return manifest('ConcurrencyAlias', name, { functionName: name, alias: 'live' })
  },
  EdgeFunction: async (_, name, edge) => owning({ associations: [on(await edge.distribution())] }, name),
  Stack: (_, name) => stackNamed(name),
}

test.each(Object.keys(MAKERS))(
  'a continuous loop does not go through every %s for each one',
  async (kind) => {
    const faster = await growth(6, async (size) => {
      const world = await createWorld()
      await setScene(world)
      const edge = edgeOf(world)
      const objects = []
      for (const name of names(size)) objects.push(await MAKERS[kind](world, name, edge))
      const reach = async (state, some) => {
        for (const object of some) world.set(object, state === 'Deleted')
        await world.clock.until(() => some.every((each) => world.report(each)?.state === state), HOUR)
      }
      return {
        create: () => reach('Ready', objects),
        deleteHalf: () => reach('Deleted', objects.slice(size / 2)),
      }
    })
    expect(faster).toEqual([])
  },
)
