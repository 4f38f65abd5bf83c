import type { StackStatus } from '@aws-sdk/client-cloudformation'
import { MINUTE, SECOND } from '../time.ts'
import { attempt, embedded, failedTo, jobFor } from './job.ts'
import { providerOf } from './providers/providers.ts'
import { isGone, isRetained, type Resource } from './resource.ts'
import type { Discarded, Stack } from './stack.ts'
import { type Work, walk } from './work.ts'

// Deleting a stack, and cleaning up after an update.

const CLEANUP_TRIES = 3
const CLEANUP_PAUSE = 3 * MINUTE

interface Removal {
  /** The logical ids that the caller asked to keep. */
  retain?: string[]
  /** The resources were made by the operation that is being rolled back. */
  undoing?: boolean
}

/** Whether a resource outlives the rollback of the operation that made it. */
export const survivesRollback = (stack: Stack, { deletionPolicy }: Resource): boolean =>
  deletionPolicy === 'Retain' && !stack.root.retainExceptOnCreate

export function* deleteStack(stack: Stack, removal: Removal): Work {
  stack.enter('DELETE_IN_PROGRESS', 'User Initiated')
  yield 2 * SECOND
  const failure = yield* removeAll(stack, removal)
  stack.enter(failure ? 'DELETE_FAILED' : 'DELETE_COMPLETE', failure)
}

/** Returns the reason if something is left. */
export function* removeAll(
  stack: Stack,
  { retain = [], undoing = false }: Removal,
): Work<string | undefined> {
  const forgets = stack.place.is('stackDeletionForgetsRetained')
  const isKept = (resource: Resource) => (undoing ? survivesRollback(stack, resource) : isRetained(resource))
  const discarded = [...stack.resources.values()]
    .filter((resource) => !isGone(resource) || (forgets && resource.status === 'DELETE_SKIPPED'))
    .map((resource) => ({ resource, retain: retain.includes(resource.logicalId) || isKept(resource) }))
  const failed = yield* remove(stack, discarded, { undoing })
  return failed.length > 0 ? failedTo('delete', failed) : undefined
}

/** What will not delete is left behind, and the stack is complete all the same. */
export function* cleanUp(stack: Stack, status: StackStatus): Work {
  stack.journal = undefined
  yield 2 * SECOND
  for (const resource of stack.resources.values()) {
    const child = stack.child(resource)
    if (child?.status.endsWith('CLEANUP_IN_PROGRESS')) yield* cleanUp(child, status)
  }
  let left = stack.discarded.splice(0)
  for (let tries = 0; tries < CLEANUP_TRIES && left.length > 0; tries++) {
    if (tries > 0) yield CLEANUP_PAUSE
    yield* remove(stack, left, {})
    left = left.filter(({ resource }) => !isGone(resource))
  }
  const reason =
    left.length > 0 ? 'Update successful. One or more resources could not be deleted.' : undefined
  stack.enter(status, reason)
}

/** Each goes after those that depend on it. Returns the names that failed. */
function remove(stack: Stack, discarded: Discarded[], { undoing }: Removal): Work<string[]> {
  const byName = new Map(discarded.map((each) => [each.resource.logicalId, each]))
  const dependants = new Map([...byName.keys()].map((name) => [name, [] as string[]]))
  for (const { resource } of discarded) {
    for (const name of resource.needs) dependants.get(name)?.push(resource.logicalId)
  }
  return walk(stack.place, {
    after: dependants,
    *start(name) {
      const { resource, retain } = byName.get(name) as Discarded
      if (retain) stack.mark(resource, 'DELETE_SKIPPED')
      else yield* attempt(stack, resource, 'DELETE', destroy(stack, resource, { undoing }))
    },
  })
}

function* destroy(stack: Stack, resource: Resource, removal: Removal): Work {
  const child = stack.child(resource)
  if (!resource.physicalId || child?.status === 'DELETE_COMPLETE') return
  if (!child) return yield* providerOf(resource.type).delete(jobFor(stack, resource))
  yield* deleteStack(child, removal)
  if (child.reason) throw embedded(child, 'deleted')
}
