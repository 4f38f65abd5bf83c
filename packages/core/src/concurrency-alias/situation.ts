import { SECOND } from '../clock.ts'
import type { Deciding } from '../engine/kind.ts'
import type { Chosen } from './choose.ts'
import type { Alias, Pool } from './live.ts'
import type { Seen } from './observe.ts'
import type { Memory, Notes } from './records.ts'
import { type Route, routeOf } from './route.ts'
import type { Spec } from './spec.ts'

export type Given = Deciding<Spec, Seen, Memory>

/** An alias that exists, as the phases of a release see it. */
export interface Situation extends Given, Route {
  alias: Alias
  pool?: Pool
  notes: Notes
  chosen: Chosen
  /** How long to wait before looking at the pool again. */
  poll: number
}

const READ_LAG = 15 * SECOND
const SLOWEST_POLL = 5 * SECOND

export function situationOf(given: Given, alias: Alias, chosen: Chosen): Situation {
  const { seen, memory, mark, now } = given
  const elapsed = now - (memory.unsettled?.at ?? 0)
  // A READY or FAILED from before our last write is no verdict on it.
  const lagging = elapsed < READ_LAG && seen.pool?.stamp === memory.unsettled?.before
  const pool = seen.pool && lagging ? { ...seen.pool, status: 'IN_PROGRESS' as const } : seen.pool

  const notes: Notes = mark.notes
  const route = routeOf(alias, pool, notes, seen.target)
  // Lambda may let a version be deleted while only a weight refers to it.
  const baseIsGone = seen.versions?.has(route.base) && !seen.versions.get(route.base)
  const poll = Math.min(SLOWEST_POLL, Math.max(SECOND / 2, elapsed / 8))
  return { ...given, ...(baseIsGone ? { base: alias.version } : route), alias, pool, notes, chosen, poll }
}
