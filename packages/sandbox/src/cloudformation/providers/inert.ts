import { SECOND } from '../../time.ts'
import { nameProperties } from '../replacement.ts'
import type { Provider } from './provider.ts'

/** Exists, and does nothing. */
export const inert: Provider = {
  *create({ resource: { type, properties }, generatedName, identify }) {
    yield SECOND
    const name = nameProperties(type).find((each) => each in properties)
    identify(name ? String(properties[name]) : generatedName)
    yield 4 * SECOND
  },
  *update() {
    yield 3 * SECOND
  },
  *delete() {
    yield 2 * SECOND
  },
}
