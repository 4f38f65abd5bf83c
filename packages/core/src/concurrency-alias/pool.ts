import { act, type Decision, stall, wait, withFindings } from '../engine/decision.ts'
import { withoutFullStop } from '../engine/words.ts'
import { LATEST } from '../lambda/function.ts'
import { noRoom, unfit } from './capacity.ts'
import { closing, countChanges } from './explain.ts'
import type { Pool } from './live.ts'
import type { Memory } from './records.ts'
import type { Situation } from './situation.ts'
import { deletePool, putPool } from './writes.ts'

export const failureOf = (pool: Pool, version: string): string =>
  `Lambda could not provision version ${version}: ${withoutFullStop(pool.reason ?? 'it gave no reason')}`

/** The alias is on something that has never filled a pool, or cannot, so there is nothing to protect. */
export const isExpendable = ({ base, notes, memory }: Situation): boolean =>
  base === LATEST || memory.broken === base || (notes.next === base && !notes.good)

/** Another version is wanted, and nothing is known against it. */
const isLeaving = ({ seen: { target, versions, capacity }, base, rejected }: Situation): boolean =>
  target === undefined ||
  (target !== base && target !== rejected?.revision && !unfit(versions?.get(target), capacity))

/**
 * Gives the pool its size on the version that serves now. That comes before any repoint, because Lambda
 * refuses to resize an alias that has a weight, and adds a weight of its own as soon as it is repointed.
 */
export function sizePool(situation: Situation): Decision<Memory> | undefined {
  const { spec, seen, memory, pool, base, chosen } = situation
  const count = spec.provisionedConcurrency ?? pool?.requested ?? 0
  const restores = memory.release ? [] : countChanges(situation)
  if (count === 0) return pool && act(deletePool(situation, restores))

  const refusal = pool ? undefined : unfit(seen.versions?.get(base), seen.capacity)
  const leaving = isLeaving(situation)
  if (base === LATEST || (leaving && refusal)) return undefined
  if (leaving && isExpendable(situation) && pool?.status !== 'READY') {
    return pool && typeof chosen === 'string' ? abandonPool(situation, pool) : undefined
  }
  if (pool?.requested !== count) {
    const obstacle = refusal ?? noRoom(seen.capacity, pool?.requested ?? 0, count)
    return obstacle ?? act(putPool(situation, count, restores))
  }
  if (pool.status === 'FAILED') return failedPool(situation, pool)
  return pool.status === 'IN_PROGRESS' ? awaitPool(situation, pool) : undefined
}

/** Lambda would hold the traffic on the bad version for as long as the new one warms, or stay FAILED. */
function abandonPool(situation: Situation, pool: Pool): Decision<Memory> | undefined {
  const ours = situation.spec.provisionedConcurrency !== undefined
  if (ours && pool.allocated === 0) return act(deletePool(situation))
  return pool.status === 'FAILED' ? act(putPool(situation, pool.requested)) : undefined
}

/** FAILED may outlast a rollback, so the version that serves gets one more try at the same count. */
function failedPool(situation: Situation, pool: Pool): Decision<Memory> {
  const { memory, base } = situation
  if (memory.put !== `${base} ${pool.requested}`) return act(putPool(situation, pool.requested))
  const cause = failureOf(pool, base)
  const found = memory.release?.version === base ? closing(situation, 'Failed', cause) : {}
  const message = `${cause}. Its invocations run on demand. Correct the function, or request a reconcile to try again.`
  const verdict = isLeaving(situation)
    ? wait<Memory>('Provisioning', `${cause}. It is about to be replaced.`, 0)
    : stall<Memory>('ProvisioningFailed', message)
  return withFindings({ ...found, memory: { ...found.memory, broken: base } }, verdict)
}

export function awaitPool({ base, rejected, poll }: Situation, pool: Pool): Decision<Memory> {
  const { allocated, requested } = pool
  const progress = `${allocated} of ${requested} environments`
  return rejected
    ? wait('RollingBack', `Waiting for the pool to settle on version ${base}.`, poll, { progress })
    : wait('Provisioning', `Warming version ${base}: ${progress}.`, poll, { progress })
}
