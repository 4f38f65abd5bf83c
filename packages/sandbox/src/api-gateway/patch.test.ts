import { expect, test } from 'vitest'
import { patch } from './patch.ts'

test('a patch gives each text the type of its field, and addresses a list by its items', () => {
  const api = { binaryMediaTypes: ['image/png', 'image/gif'] }
  patch(api, [
    { op: 'replace', path: '/minimumCompressionSize', value: '0' },
    { op: 'replace', path: '/disableExecuteApiEndpoint', value: 'true' },
    { op: 'remove', path: '/binaryMediaTypes/image~1png' },
  ])
  expect(api).toEqual({
    minimumCompressionSize: 0,
    disableExecuteApiEndpoint: true,
    binaryMediaTypes: ['image/gif'],
  })
})

test('a patch changes nothing but its target', () => {
  patch({}, [{ op: 'add', path: '/constructor/prototype/stray', value: 'x' }])
  expect({}.stray).toBeUndefined()
})
