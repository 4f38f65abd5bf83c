import { MINUTE, SECOND } from '../clock.ts'
import type { Findings, Rejection } from '../engine/decision.ts'
import type { Situation } from './observe.ts'
import { isSuccess, type Operation, rootCause } from './operation.ts'
import { isDead, isPaused, isStable } from './read.ts'
import type { Memory, Running, Token } from './records.ts'
import { isIndirect } from './template.ts'

const LONGEST_LAG = 15 * SECOND
const MOST_RETRIES = 3
/** Failures that say nothing about the template. */
const PASSING = /Rate exceeded|Throttl|TooManyRequests|Internal ?(Failure|Error)|Service ?Unavailable/i

/** Brings memory up to date with what has happened since the last step. */
export function takeStock(situation: Situation): Findings<Memory> {
  const { memory, seen, refresh, rejected } = situation
  const { revision } = seen.input
  const renewed = refresh || (memory.revision !== undefined && memory.revision !== revision)
  // What is asked for is under way already, unless there may be new content behind it.
  const underWay =
    seen.busy && seen.token?.ours && seen.token.purpose === revision && !isIndirect(situation.spec)
  const executed = memory.attempt !== undefined && memory.attempt.name === seen.token?.text
  const current: Memory = {
    revision,
    pins: seen.input.pins,
    again: (renewed ? !underWay : memory.again) || undefined,
    attempt: memory.attempt?.state === seen.state && !refresh && !executed ? memory.attempt : undefined,
    verdict: memory.verdict?.state === seen.state && !refresh ? memory.verdict : undefined,
    retry: renewed ? undefined : memory.retry,
    rested: seen.resting && memory.rested,
  }
  const ended = followOperation({ ...situation, memory: { ...memory, ...current } })
  return {
    release: ended.release,
    rejected: ended.rejected ?? (rejected?.revision === revision ? rejected : null),
    // A one-shot deletion finds its dependants' resources from a plan's outputs, whatever the stack is doing.
    outputs:
      isStable(seen.stack?.status) || situation.planning ? seen.stack?.outputs : seen.stack ? undefined : {},
    memory: { ...current, ...ended.memory },
  }
}

/** We have sent an execution, and the reads do not show it yet. */
export function isLagging({ memory: { running }, seen, now }: Situation): boolean {
  if (!running) return false
  const { sent } = running
  if (sent && (sent.stamp === seen.stack?.stamp || sent.head === seen.operation?.head))
    return now < sent.at + LONGEST_LAG
  return running.token === seen.token?.text && seen.operation?.status !== seen.stack?.status
}

/** This revision failed on a name that the sweeper is going to free. */
export const isHeldByReplicas = ({ seen }: Situation): boolean =>
  seen.draining !== undefined && seen.token?.purpose === seen.input.revision

function followOperation(situation: Situation): Findings<Memory> {
  const { seen, memory, now } = situation
  const { token, stack, operation } = seen
  const { running } = memory
  if (seen.resting || isLagging(situation)) return {}
  if (running && running.token !== token?.text) {
    // Either it was never sent, or something else has come after it.
    const began = running.sent?.stamp !== stack?.stamp
    return {
      memory: { running: undefined, again: began || memory.again },
      release: began ? entry(running, 'Superseded') : undefined,
    }
  }
  if (!token?.ours || ['clear', 'delete'].includes(token.purpose) || !operation) return {}
  if (!seen.busy && stack?.status !== 'UPDATE_ROLLBACK_FAILED')
    return closeOperation(situation, operation, token)
  if (running || memory.recorded === token.text) return {}
  return { memory: { running: { token: token.text, startedAt: now, summary: 'Started by an earlier run' } } }
}

function closeOperation(situation: Situation, operation: Operation, token: Token): Findings<Memory> {
  const { seen, memory, now } = situation
  const { running } = memory
  const closed = running && { running: undefined, recorded: running.token, ended: running.token }
  if (isSuccess(operation.status)) return { memory: closed, release: running && entry(running, 'Succeeded') }

  const cause = running?.cause?.message ?? rootCause(operation) ?? operation.status
  const release = running && entry({ ...running, summary: cause }, 'Failed')
  const answered =
    token.purpose === seen.input.revision && !memory.again && !memory.attempt && !memory.verdict
  if (!answered || situation.rejected?.revision === token.purpose) return { memory: closed, release }
  if (isHeldByReplicas(situation)) return { memory: { ...closed, again: true }, release }
  const count = (memory.retry?.count ?? 0) + 1
  if (running && !running.cause && PASSING.test(cause) && count <= MOST_RETRIES) {
    const retry = { count, cause, at: now + 2 ** (count - 1) * MINUTE }
    return { memory: { ...closed, retry, again: true }, release }
  }
  return { memory: closed, release, rejected: rejection(situation, cause) }
}

const entry = ({ token, summary, startedAt }: Running, result: 'Succeeded' | 'Failed' | 'Superseded') => ({
  revision: token.split('-')[2] ?? token,
  result,
  summary,
  startedAt,
})

function rejection({ seen: { stack, input }, memory }: Situation, cause: string): Rejection {
  const [reason, what] = isDead(stack?.status)
    ? ['CreateFailed', 'The stack could not be created']
    : isPaused(stack?.status)
      ? ['UpdateFailed', 'The update failed, with rollback disabled']
      : ['RolledBack', `The update ${memory.running?.cause ? 'was cancelled' : 'failed'} and was rolled back`]
  const message = `${what}: ${cause}. Change the spec, or request a reconcile to try again.`
  return { revision: input.revision, reason, message }
}
