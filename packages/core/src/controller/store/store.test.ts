import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Store } from './store.ts'

const stack = (name, { needs = [], reads = [], stackName = name } = {}) => ({
  kind: 'Stack',
  namespace: 'default',
  name,
  generation: 1,
  spec: {
    stackName,
    dependsOn: needs.map((other) => ({ kind: 'Stack', name: other })),
    vars: reads.map((other) => ({
      name: 'A',
      valueFrom: { stackOutputRef: { stackName: other, key: 'A' } },
    })),
  },
})

const resolvedTo = (stackName) => ({
  observedGeneration: 1,
  memory: { version: 2, target: { account: '1', region: 'r', resource: stackName, fields: { stackName } } },
})

test('after any edits, its indexes give the answers that going through every object would', () => {
  const name = fc.constantFrom(...'abcde')
  const some = fc.uniqueArray(name, { maxLength: 2 })
  const edit = fc.record({
    verb: fc.constantFrom('set', 'set', 'delete', 'resolve'),
    name,
    to: name,
    needs: some,
    reads: some,
  })
  fc.assert(
    fc.property(fc.array(edit, { maxLength: 25, size: 'max' }), (edits) => {
      const store = new Store()
      for (const { verb, name, to, needs, reads } of edits) {
        const key = `default/Stack/${name}`
        if (verb === 'set') store.set(stack(name, { needs, reads }))
        else if (verb === 'delete') store.delete(key)
        else if (store.get(key)) store.setStatus(store.get(key), resolvedTo(to))

        const all = [...store.all()]
        const resource = ({ status }) => status?.memory.target.resource
        const needed = ({ spec }) =>
          all.filter((each) => spec.dependsOn.some((ref) => ref.name === each.name))
        const read = ({ spec }) =>
          all.filter((each) =>
            spec.vars.some(({ valueFrom }) =>
              [each.name, resource(each)].includes(valueFrom.stackOutputRef.stackName),
            ),
          )
        const reach = (firsts, next) => {
          const reached = new Set(firsts)
          for (const each of reached) for (const other of next(each)) reached.add(other)
          return reached
        }
        const awaited = (each) => [...needed(each), ...read(each)]
        const names = (objects) => [...new Set(objects.map((each) => each.name))].sort().join()
        for (const object of all) {
          expect([
            !!store.cycleThrough(object),
            names(store.leadersOf(object)),
            names(store.followersOf(object)),
            names(store.peersAt(object, to)),
            names(store.newPeersOf(object)),
          ]).toEqual([
            reach(needed(object), needed).has(object),
            names(read(object).filter((leader) => !reach([leader], awaited).has(object))),
            names(all.filter((each) => read(each).includes(object))),
            names(all.filter((each) => each !== object && resource(each) === to)),
            names(all.filter((each) => each !== object && !resource(each))),
          ])
        }
      }
    }),
  )
})

test('a chain may be longer than the call stack', () => {
  const store = new Store()
  const length = 15_000
  for (let index = 0; index < length; index++) store.set(stack(`o${index}`, { needs: [`o${index + 1}`] }))
  const first = store.get('default/Stack/o0')
  expect(store.cycleThrough(first)).toBeUndefined()
  store.set(stack(`o${length}`, { needs: ['o0'] }))
  expect(store.cycleThrough(first)).toHaveLength(length + 2)
})
