import prettyMs from 'pretty-ms'
import { HOUR, SECOND } from '../clock.ts'
import { hash } from '../hash.ts'
import { type Decision, stall, type Write, wait, withFindings } from './decision.ts'
import type { Memory } from './status.ts'

// What holds a kind's decision back, for every kind alike: lagging reads, a fight, or no progress.

const DEFAULT_LAG = 15 * SECOND
const MOST_CORRECTIONS = 3
const MOST_RECEIPTS = 8

const idOf = (write: Write<object>): string => hash([write.summary, write.id, write.restores], 8)

/** A write is drift if this spec was Ready before, or if the same write has already been made in vain. */
export function driftIn(write: Write<object>, memory: Memory): string[] {
  const drifted = memory.settled || memory.receipts?.[idOf(write)] !== undefined
  return drifted ? (write.restores ?? []).map((change) => change.field) : []
}

const recent = (times: number[] | undefined, now: number) => (times ?? []).filter((at) => at > now - HOUR)

export function restrainWrite(
  write: Write<object>,
  memory: Memory,
  now: number,
): Decision<object> | undefined {
  const left = (memory.receipts?.[idOf(write)] ?? 0) - now
  if (left > 0) {
    const waited = (write.lag ?? DEFAULT_LAG) - left
    const delay = Math.min(left, Math.max(SECOND / 4, waited))
    return wait(write.reason, `${write.summary}: waiting for AWS to show it.`, delay, { patient: true })
  }
  const contested = driftIn(write, memory).filter(
    (field) => recent(memory.corrected?.[field], now).length >= MOST_CORRECTIONS,
  )
  if (contested.length === 0) return undefined
  return stall(
    'Contested',
    `Something else keeps changing ${contested.join(', ')}, undone ${MOST_CORRECTIONS} times in the last hour. Stop the other writer or stop declaring it, then request a reconcile.`,
  )
}

/** Noted before the write is sent, so that a lost response or a crash also waits for the reads. */
export function withReceipt(memory: Memory, write: Write<object>, now: number): Memory {
  const others = Object.entries(memory.receipts ?? {}).sort(([, a], [, b]) => a - b)
  const receipt = [idOf(write), now + (write.lag ?? DEFAULT_LAG)]
  return { ...memory, receipts: Object.fromEntries([...others.slice(1 - MOST_RECEIPTS), receipt]) }
}

export function withCorrections(memory: Memory, fields: string[], now: number): Memory {
  if (fields.length === 0) return memory
  const earlier = Object.entries(memory.corrected ?? {}).filter(([, times]) => recent(times, now).length > 0)
  const added = fields.map((field) => [field, [...recent(memory.corrected?.[field], now), now]])
  return { ...memory, corrected: Object.fromEntries([...earlier, ...added]) }
}

/** Times a wait, and once it has gone on too long gives the kind's answer to that, or a stall. */
export function enforceDeadline(
  decision: Decision<object>,
  waiting: Memory['waiting'],
  deadline: number,
  now: number,
): { decision: Decision<object>; waiting?: Memory['waiting'] } {
  if (decision.type !== 'wait' || decision.patient) return { decision }
  const on = hash([decision.reason, decision.progress], 8)
  const since = waiting?.on === on ? waiting.since : now
  const left = since + deadline + (decision.allowance ?? 0) - now
  if (left > 0) {
    return { decision: { ...decision, delay: Math.min(decision.delay, left) }, waiting: { on, since } }
  }

  const overdue =
    decision.overdue?.() ??
    stall('ProgressDeadlineExceeded', `No progress for ${prettyMs(deadline)}. ${decision.message}`)
  return { decision: withFindings(decision, overdue), waiting: { on, since } }
}
