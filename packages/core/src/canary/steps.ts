import prettyMs from 'pretty-ms'
import { SECOND } from '../clock.ts'
import { type Change, type Decision, stall, wait, withFindings } from '../engine/decision.ts'
import { firstFew, withoutFullStop } from '../engine/words.ts'
import type { Alarms } from './alarms.ts'
import type { Canary } from './spec.ts'

/** How often alarms are read while a canary has traffic. CloudWatch evaluates none more often. */
const ALARM_POLL = 10 * SECOND

/** Without it, the live percentage says which step it is, and that step's pause starts again. */
export interface CanaryMemory {
  canary?: { revision: string; percent: number; since?: number }
}

/** A release in steps, as its kind carries it out. */
interface Rollout<Memory> {
  revision: string
  /** In words: "version 7". */
  name: string
  /** The share of the traffic that it has now. Absent before the first step. */
  percent?: number
  /** What to do while AWS is still putting that share into effect. */
  settling?: Decision<Memory>
  shift(percent: number, restores: Change[]): Decision<Memory>
  promote(): Decision<Memory>
}

interface Given<Memory> {
  spec: { canary?: Canary }
  seen: { alarms?: Alarms }
  memory: Memory
  now: number
}

/** Why a revision that has traffic must be rolled back, if it must. Kinds ask this before anything else. */
export function alarmed(alarms: Alarms | undefined, name: string) {
  const [first] = alarms?.firing ?? []
  if (!first) return undefined
  const why = first.reason ? ` (${withoutFullStop(first.reason)})` : ''
  return { reason: 'AlarmFired', cause: `Alarm ${first.name} fired during the canary of ${name}${why}` }
}

/** The next thing to do in a canary: hold, shift, pause or promote. With no `canary` left, promote. */
export function advanceCanary<Memory extends CanaryMemory>(
  { spec, seen, memory, now }: Given<Memory>,
  rollout: Rollout<Memory>,
): Decision<Memory> {
  const { revision, name, percent: live, settling } = rollout
  const steps = spec.canary?.steps ?? []
  const known = memory.canary?.revision === revision ? memory.canary : undefined
  const reached = known?.percent ?? live ?? 0
  const index = Math.max(
    0,
    steps.findLastIndex(({ percent }) => percent <= reached),
  )
  const step = steps[index]
  if (!step) return settling ?? rollout.promote()
  const at = (percent: number, since: number | undefined, decision: Decision<Memory>) =>
    withFindings({ memory: { canary: { revision, percent, since } } as Partial<Memory> }, decision)

  // Time in which the alarms were not watched proves nothing, so the pause starts again afterwards.
  const held = hold<Memory>(seen.alarms, rollout) ?? settling
  if (held) return at(step.percent, undefined, held)
  if (live !== step.percent) {
    const moved = known?.percent === step.percent && known.since !== undefined
    const restores = moved ? [{ field: 'canary.percent', from: live, to: step.percent }] : []
    return at(step.percent, undefined, rollout.shift(step.percent, restores))
  }

  const since = known?.since ?? now
  const left = since + step.pause - now
  if (left > 0) {
    const message = `Step ${index + 1} of ${steps.length}: ${name} has ${live}% of the traffic for ${prettyMs(step.pause)}.`
    return at(live, since, wait('Canary', message, Math.min(left, ALARM_POLL), { patient: true }))
  }
  const next = steps[index + 1]
  return next
    ? at(next.percent, undefined, rollout.shift(next.percent, []))
    : at(live, since, rollout.promote())
}

function hold<Memory>(alarms: Alarms | undefined, rollout: Rollout<Memory>): Decision<Memory> | undefined {
  const held = `The canary of ${rollout.name} is held at ${rollout.percent ?? 0}%`
  if (!alarms) return wait('Canary', `${held} until its alarms have been read.`, SECOND)
  const { firing, missing, unreadable } = alarms
  if (unreadable) {
    const message = `${held}, because its alarms cannot be read. ${unreadable.message}`
    return unreadable.passing
      ? wait('AlarmUnreadable', message, ALARM_POLL)
      : stall('AlarmUnreadable', message, { delay: ALARM_POLL })
  }
  if (missing.length > 0) {
    const message = `${held}, because there is no alarm ${firstFew(missing)}. Create it, or correct canary.alarms.`
    return stall('AlarmMissing', message, { delay: ALARM_POLL })
  }
  // One that fires before the revision has had a request says nothing about the revision.
  if (firing.length > 0) {
    const names = firstFew(firing.map((alarm) => alarm.name))
    const message = `${held} while alarm ${names} fires. To release regardless, remove canary.`
    return wait('AlarmAlreadyFiring', message, ALARM_POLL)
  }
  return undefined
}

/** Something else has the floor while a canary has traffic: come back in time for its alarms. */
export function watchingAlarms<Memory>(decision: Decision<Memory>): Decision<Memory> {
  if (decision.type !== 'wait' && decision.type !== 'stall') return decision
  return { ...decision, delay: Math.min(decision.delay ?? ALARM_POLL, ALARM_POLL) }
}
