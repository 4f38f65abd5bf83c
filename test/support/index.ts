import { onTestFinished } from 'vitest'
import { openWorld } from './world.ts'

export { HOUR, MINUTE, manifest, openWorld, SECOND } from './world.ts'

/** A world that closes when the test ends. */
export async function createWorld(options) {
  const world = await openWorld(options)
  onTestFinished(() => world.close())
  return world
}
