import { SECOND } from '../time.ts'
import { interpret } from './definition.ts'
import { attempt, embedded, failedTo, jobFor } from './job.ts'
import { providerOf } from './providers/providers.ts'
import { cleanUp, removeAll, survivesRollback } from './removal.ts'
import type { Resource } from './resource.ts'
import type { Stack } from './stack.ts'
import { type Work, walk } from './work.ts'

// Undoing a creation or an update. `skip` holds what `ResourcesToSkip` named.

export function* rollBackCreation(stack: Stack, reason: string): Work {
  stack.enter('ROLLBACK_IN_PROGRESS', reason)
  const failure = yield* removeAll(stack, { undoing: true })
  stack.enter(failure ? 'ROLLBACK_FAILED' : 'ROLLBACK_COMPLETE', failure)
}

export function* rollBackUpdate(stack: Stack, reason?: string, skip: string[] = []): Work {
  if (yield* restore(stack, reason, skip)) yield* cleanUp(stack, 'UPDATE_ROLLBACK_COMPLETE')
}

const skipName = (stack: Stack, logicalId: string) =>
  stack.parent ? `${stack.name}.${logicalId}` : logicalId

/** What `ResourcesToSkip` may name: logical ids, and `NestedStackName.LogicalId`. */
export function skippable(stack: Stack): string[] {
  return [...stack.resources.values()].flatMap((resource) => {
    if (resource.status !== 'UPDATE_FAILED' || resource.reason?.endsWith('cancelled')) return []
    const child = stack.child(resource)
    return child ? skippable(child) : skipName(stack, resource.logicalId)
  })
}

/** Puts back what the journal holds. Returns whether all of it went back. */
function* restore(stack: Stack, reason: string | undefined, skip: string[]): Work<boolean> {
  const { journal } = stack
  if (!journal) return true
  // A cancel has said so already.
  if (stack.status !== 'UPDATE_ROLLBACK_IN_PROGRESS') stack.enter('UPDATE_ROLLBACK_IN_PROGRESS', reason)
  stack.definition = journal.definition
  const returning = new Set(journal.resources.values())
  stack.discarded = stack.discarded.filter(({ resource }) => !returning.has(resource))
  yield 3 * SECOND
  const failed = yield* walk(stack.place, {
    after: new Map([...journal.resources].map(([name, old]) => [name, old?.needs ?? []])),
    *start(name) {
      yield* revert(stack, name, journal.resources.get(name), skip)
      // ContinueUpdateRollback takes up only what is left.
      journal.resources.delete(name)
    },
  })
  if (failed.length > 0) {
    stack.enter('UPDATE_ROLLBACK_FAILED', failedTo('update', failed))
    return false
  }
  stack.outputs = interpret(journal.definition, stack, stack.lookUp).outputs()
  stack.enter('UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS')
  return true
}

function* revert(stack: Stack, name: string, old: Resource | undefined, skip: string[]): Work {
  const now = stack.resources.get(name)
  if (now && (!old || now.physicalId !== old.physicalId)) {
    // The update added it, or made it as a replacement.
    stack.discarded.push({ resource: now, retain: survivesRollback(stack, now) })
    stack.resources.delete(name)
  } else if (old && now && (now.updatedAt !== old.updatedAt || now.status !== old.status)) {
    // The update changed it in place.
    if (skip.includes(skipName(stack, name))) {
      stack.mark(now, 'UPDATE_COMPLETE', 'Resource skipped during UpdateRollback')
    } else {
      yield* attempt(stack, now, 'UPDATE', changeBack(stack, old, now, skip))
    }
  }
  if (old) stack.resources.set(name, old)
}

function* changeBack(stack: Stack, old: Resource, now: Resource, skip: string[]): Work {
  const child = stack.child(now)
  const job = { ...jobFor(stack, old), previous: now.properties, rollingBack: true }
  if (!child) return yield* providerOf(old.type).update?.(job) ?? []
  if (!(yield* restore(child, child.reason, skip))) {
    throw embedded(child, 'updated. Currently in UPDATE_ROLLBACK_FAILED with reason')
  }
}
