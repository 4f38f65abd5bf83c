import { expect, test } from 'vitest'
import { MINUTE } from '../../clock.ts'
import { SingleFlight } from './single-flight.ts'

test('a turn lasts while its holder comes back, and whoever read before it ended must read again', () => {
  const flight = new SingleFlight()
  expect(flight.take('deploy', 'a', flight.begin(), 0)).toBe(true)
  flight.renew('a', 0, 5 * MINUTE)
  const early = flight.begin()
  expect(flight.take('deploy', 'b', early, 3 * MINUTE)).toBe(false)
  flight.renew('a', 3 * MINUTE)
  expect(flight.take('deploy', 'b', early, 3 * MINUTE)).toBe(false)
  expect(flight.take('deploy', 'b', flight.begin(), 3 * MINUTE)).toBe(true)
})

test('a turn whose holder stays away lapses, and its return does not end the next one', () => {
  const flight = new SingleFlight()
  flight.take('deploy', 'a', flight.begin(), 0)
  expect(flight.take('deploy', 'b', flight.begin(), 2 * MINUTE)).toBe(true)
  flight.renew('a', 2 * MINUTE)
  expect(flight.take('deploy', 'c', flight.begin(), 2 * MINUTE)).toBe(false)
})
