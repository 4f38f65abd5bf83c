import type { Alias, Pool } from './live.ts'
import type { Notes } from './records.ts'

/** What an alias's version and weight mean. */
export interface Route {
  /** The version that serves outside a release, and that a release falls back to. */
  base: string
  /** The version that is taking over from it. */
  next?: string
}

/**
 * Our canary keeps the alias on the old version and weights the new. Lambda does the opposite while it warms
 * a pool: the alias names the new version, and a weight that nobody set holds the traffic on the old.
 */
export function routeOf(alias: Alias, pool: Pool | undefined, { good, next }: Notes, wanted?: string): Route {
  const { version, weighted } = alias
  if (good && next) {
    const canary = version === good && weighted?.version === next
    const warming = version === next && pool !== undefined && (weighted?.version ?? good) === good
    if (canary || warming) return { base: good, next }
  }
  const base = baseOf(alias, pool, good)
  // Somebody else may have started the very release that we would make.
  return pool && base !== version && version === wanted ? { base, next: version } : { base }
}

function baseOf({ version, weighted }: Alias, pool: Pool | undefined, good: string | undefined): string {
  if (!weighted || version === good) return version
  const held = pool && pool.status !== 'READY' && Number(weighted.version) < Number(version)
  return weighted.version === good || held || weighted.percent > 50 ? weighted.version : version
}
