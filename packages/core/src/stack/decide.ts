import { act, type Decision, ready, stall, withFindings } from '../engine/decision.ts'
import { firstFew } from '../engine/words.ts'
import { awaitOperation } from './busy.ts'
import type { Situation } from './observe.ts'
import { isStable } from './read.ts'
import type { Memory } from './records.ts'
import { release } from './release.ts'
import { markReplicas } from './replicas.ts'
import { takeStock } from './stock.ts'
import { finishRollback, removeStack } from './stuck.ts'
import { setProtection } from './writes.ts'

export function decide(given: Situation): Decision<Memory> {
  const found = takeStock(given)
  const situation = {
    ...given,
    memory: { ...given.memory, ...found.memory },
    rejected: found.rejected ?? undefined,
  }
  const decision =
    refuseNested(situation) ??
    awaitOperation(situation) ??
    finishRollback(situation) ??
    sweepOrphans(situation) ??
    protect(situation) ??
    release(situation)

  const { changes = [], unknown = [] } = given.seen.comparison ?? {}
  const differences = decision.type === 'ready' ? [] : [...changes, ...unknown]
  return { ...withFindings(found, decision), changes: [...(decision.changes ?? []), ...differences] }
}

export function decideDeletion(situation: Situation): Decision<Memory> {
  const { stack } = situation.seen
  if (!stack) return ready(`Stack ${situation.spec.stackName} is gone.`)
  return (
    refuseNested(situation) ??
    refuseStranger(situation) ??
    awaitOperation(situation, true) ??
    removeStack(situation, stack, 'delete')
  )
}

function refuseNested({ spec, seen: { stack } }: Situation): Decision<Memory> | undefined {
  if (!stack?.rootId) return undefined
  return stall(
    'NestedStack',
    `Stack ${spec.stackName} is nested in ${stack.rootId}. Declare that one instead.`,
  )
}

function refuseStranger({ spec, seen: { mismatches } }: Situation): Decision<Memory> | undefined {
  if (!mismatches?.length) return undefined
  return stall(
    'NotAdopted',
    `Stack ${spec.stackName} is not deleted: it lacks this object's owner tag, and differs from the manifest in ${firstFew(mismatches)}. If it is the right stack, apply the manifest first.`,
  )
}

/** An update that cannot delete an old edge function gives up, and forgets it. */
function sweepOrphans(situation: Situation): Decision<Memory> | undefined {
  const marking = markReplicas(situation, situation.seen.orphans)
  return marking && act(marking)
}

/** Not before the stack has been created, or a failed create could not be cleared away. */
function protect({ spec, memory, seen: { stack } }: Situation): Decision<Memory> | undefined {
  const wanted = spec.terminationProtection ?? (memory.protects ? false : undefined)
  if (!stack || !isStable(stack.status) || wanted === undefined || wanted === stack.protected)
    return undefined
  const write = setProtection(stack, wanted)
  return act(write, { changes: write.restores })
}
