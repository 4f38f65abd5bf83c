import { advanceCanary, alarmed } from '../canary/steps.ts'
import {
  act,
  type Change,
  type Decision,
  endRelease,
  type Findings,
  stall,
  stallOn,
  wait,
  withFindings,
} from '../engine/decision.ts'
import { differences } from '../lambda/content.ts'
import { unfit } from './capacity.ts'
import { closing, opening } from './explain.ts'
import { failureOf, isExpendable } from './pool.ts'
import type { Memory, Notes } from './records.ts'
import type { Given, Situation } from './situation.ts'
import { markAlias, routeAlias } from './writes.ts'

/** The notes for a version that gets the traffic at once, as it does where there is no pool to warm first. */
export const notesOnArrival = ({ spec }: Given, version: string): Notes =>
  spec.provisionedConcurrency ? { next: version } : { good: version }

/** Starts to move the alias to another version. Its pool has the right size by now, and no weight is left. */
export function beginRelease(situation: Situation, version: string): Decision<Memory> {
  const { spec, seen, pool, base, notes, rejected } = situation
  if (rejected?.revision === version) return restoreGood(situation) ?? stallOn(rejected)
  const provisioned = pool || spec.provisionedConcurrency
  const refusal = provisioned ? unfit(seen.versions?.get(version), seen.capacity) : undefined
  if (refusal) return refusal
  if (notes.good === version && !notes.next) {
    return point(situation, version, { restores: [{ field: 'version', from: base, to: version }] })
  }
  // Going back to an older version is a rollback, and must not be slow.
  const stepwise = spec.canary && !isExpendable(situation) && Number(version) > Number(base)
  const first = stepwise
    ? (unweighable(situation, version) ?? canary(situation, version))
    : point(situation, version)
  return withFindings(opening(situation, version, base), first)
}

/** While the wanted version is rejected, it is the last good one that must be kept serving. */
function restoreGood(situation: Situation): Decision<Memory> | undefined {
  const { spec, seen, pool, base, notes } = situation
  const good = notes.good && notes.good !== base ? seen.versions?.get(notes.good) : undefined
  if (!good || (pool && unfit(good, seen.capacity))) return undefined
  const { Version: version } = good
  const about = {
    reason: 'Repointing',
    summary: `Point alias ${spec.alias} back at version ${version}`,
    restores: [{ field: 'version', from: base, to: version }],
  }
  return act(routeAlias(situation, { version, notes: { good: version } }, about))
}

/** Sees a release through: to the end, or back to the base if it fails or a newer version is wanted. */
export function followRelease(situation: Situation, next: string): Decision<Memory> {
  const { seen, alias, pool, notes, chosen, rejected } = situation
  const inCanary = alias.version !== next
  if (rejected?.revision === next) return retreat(situation, next)
  if (pool?.status === 'FAILED') return reject(situation, next, 'ProvisioningFailed', failureOf(pool, next))
  const alarm = inCanary || notes.via ? alarmed(seen.alarms, `version ${next}`) : undefined
  if (alarm) return reject(situation, next, alarm.reason, alarm.cause)

  const supersede = (by: string) =>
    retreat(situation, next, closing(situation, 'Superseded', `Superseded by ${by}`))
  // Publishing may fail and back off for minutes, in which nobody would read a canary's alarms.
  if (typeof chosen !== 'string' && chosen.type === 'act') {
    return inCanary ? supersede('a newer version') : chosen
  }
  if (typeof chosen === 'string' && chosen !== next) return supersede(`version ${chosen}`)
  if (inCanary) return canary(situation, next)
  if (pool?.status !== 'READY' || alias.weighted) return warming(situation, next)
  return recordGood(situation, next)
}

export const recordGood = (situation: Situation, good: string): Decision<Memory> =>
  act(markAlias(situation, situation.alias, { ...situation.mark, notes: { good } }))

function point(
  situation: Situation,
  version: string,
  { via, restores }: Pick<Notes, 'via'> & { restores?: Change[] } = {},
): Decision<Memory> {
  const { spec, pool, base } = situation
  const notes = pool ? { good: base, next: version, ...(via && { via }) } : notesOnArrival(situation, version)
  const summary = `Point alias ${spec.alias} at version ${version}`
  const reason = via ? 'Promoting' : 'Repointing'
  return act(routeAlias(situation, { version, notes }, { reason, summary, restores, revision: version }))
}

function canary(situation: Situation, version: string): Decision<Memory> {
  const { spec, alias, pool, base } = situation
  return advanceCanary<Memory>(situation, {
    revision: version,
    name: `version ${version}`,
    percent: alias.weighted?.percent,
    settling: pool?.status === 'IN_PROGRESS' ? warming(situation, version) : undefined,
    shift(percent, restores) {
      const routing = { version: base, weighted: { version, percent }, notes: { good: base, next: version } }
      const summary = `Send ${percent}% of alias ${spec.alias} to version ${version}`
      return act(routeAlias(situation, routing, { reason: 'Canary', summary, restores, revision: version }))
    },
    promote: () => point(situation, version, { via: 'canary' }),
  })
}

/** Lambda divides traffic only between versions that share their role and dead-letter queue. */
function unweighable({ seen, base }: Situation, version: string): Decision<Memory> | undefined {
  const [from, to] = [seen.versions?.get(base), seen.versions?.get(version)]
  const clash =
    from && to && differences(from, to).find(({ field }) => /^(role|deadLetterQueue)$/.test(field))
  if (!clash) return undefined
  return stall(
    'CanaryImpossible',
    `Versions ${base} and ${version} differ in ${clash.field}, so Lambda cannot divide traffic between them. Remove canary for this release.`,
  )
}

/** The pool's counts look complete all along, so the weight is the only sign of progress. */
function warming(situation: Situation, next: string): Decision<Memory> {
  const { alias, pool, poll } = situation
  const { version, percent } = alias.weighted ?? {}
  const share = version === next ? ` for ${percent}% of the traffic` : ''
  const held = version && !share ? ` Lambda holds ${percent}% of the traffic on version ${version}.` : ''
  return wait('Warming', `Warming version ${next}${share}, in a pool of ${pool?.requested}.${held}`, poll, {
    progress: `${next} ${percent} ${pool?.allocated}`,
    overdue: () =>
      reject(
        situation,
        next,
        'ProgressDeadlineExceeded',
        `Version ${next} did not warm within the progress deadline`,
      ),
  })
}

function reject(situation: Situation, next: string, reason: string, cause: string): Decision<Memory> {
  const { spec, base, now } = situation
  const message = `${cause}. Alias ${spec.alias} is back on version ${base}. Correct the function, or request a reconcile to try again.`
  const { release, memory } = closing(situation, 'Failed', cause)
  return retreat(situation, next, {
    memory,
    rejected: { revision: next, reason, message },
    release: release ?? endRelease({ summary: cause, startedAt: now }, next, 'Failed'),
  })
}

/** One call puts the base back and empties the weights. Lambda takes no third version while it holds two. */
export function retreat(situation: Situation, next: string, found?: Findings<Memory>): Decision<Memory> {
  const { spec, base } = situation
  const summary = `Return alias ${spec.alias} from version ${next} to version ${base}`
  const write = routeAlias(
    situation,
    { version: base, notes: { good: base } },
    { reason: 'RollingBack', summary },
  )
  return act(write, { ...found, memory: { ...found?.memory, canary: undefined } })
}
