import { SECOND } from '../clock.ts'
import {
  act,
  type Change,
  type Decision,
  type Findings,
  firstFew,
  ready,
  stall,
  wait,
  withFindings,
} from '../engine/decision.ts'
import { OWNER_TAG } from '../engine/marks.ts'
import { pollAfter } from './busy.ts'
import type { ChangeSet } from './change-set.ts'
import { refuseLosses, unapproved } from './data.ts'
import { type Comparison, declaredBy } from './input.ts'
import type { Situation } from './observe.ts'
import { isSuccess } from './operation.ts'
import { needsRollback, refuseRollback } from './paused.ts'
import { isDead, isShell, isStable } from './read.ts'
import { type Attempt, type Memory, makeToken, type Trouble } from './records.ts'
import { isHeldByReplicas } from './stock.ts'
import { clearAway } from './stuck.ts'
import { isIndirect } from './template.ts'
import { createChangeSet, deleteChangeSet, deleteShell, executeChangeSet, rollBack } from './writes.ts'

/** Takes an idle stack to the wanted revision, or says why it stays where it is. */
export function release(situation: Situation): Decision<Memory> {
  const { seen, memory, rejected, now } = situation
  const { stack, input, comparison, changeSet } = seen
  const { attempt, verdict, retry } = memory
  if (input.missing?.length) return awaitImages(situation, input.missing)
  if (attempt && changeSet && !rejected) return review(situation, attempt, changeSet)
  if (isServing(situation)) return rest(situation)
  if (isHeldByReplicas(situation)) return awaitSweep(situation)
  const settled = rejected ?? verdict?.trouble
  if (settled) return rest(situation, settled)
  if (!comparison)
    return wait('Planning', 'Reading the stack again.', SECOND, { memory: { rested: undefined } })
  if (comparison.trouble) return halt(situation, comparison.trouble)

  if (retry && retry.at > now)
    return wait('RetryingSoon', `Will try again: ${retry.cause}.`, retry.at - now, { patient: true })
  if (stack && isDead(stack.status)) return clearAway(situation, stack)
  return propose(situation, comparison)
}

/** The last operation released this very revision, whatever CloudFormation masks or rewrites when it is read. */
const isVouchedFor = ({ seen: { token, input, operation, stack } }: Situation) =>
  token?.purpose === input.revision && operation?.status === stack?.status && isSuccess(stack?.status ?? '')

function isServing(situation: Situation): boolean {
  const { spec, seen, memory, rejected, planning } = situation
  if (!isStable(seen.stack?.status)) return false
  if (seen.resting) return !rejected && !memory.verdict?.trouble
  if (memory.verdict) return !memory.verdict.trouble
  // Only a change set shows what is behind a URL by now, and a plan makes none.
  if (isIndirect(spec) && !planning && (memory.again || memory.attempt || rejected)) return false
  return (
    isVouchedFor(situation) || (seen.comparison?.changes.length === 0 && seen.comparison.unknown.length === 0)
  )
}

/** The next thing of ours that should not be left lying: a change set, or a stack that never held anything else. */
export function tidyUp(
  { seen: { stack, changeSets } }: Situation,
  found?: Findings<Memory>,
): Decision<Memory> | undefined {
  if (stack && isShell(stack.status)) return act(deleteShell(stack), found)
  const [stray] = changeSets
  if (!stack || !stray) return undefined
  if (stray.pending)
    return wait('CleaningUp', 'Waiting to delete a change set that is not needed.', 2 * SECOND, found)
  return act(deleteChangeSet(stack, stray.id), found)
}

function awaitImages(situation: Situation, names: string[]): Decision<Memory> {
  const images = names.map((name) => `${situation.spec.parameters?.[name]} (parameter ${name})`)
  return (
    tidyUp(situation) ?? wait('WaitingForImage', `Waiting for ECR to have ${firstFew(images)}.`, 15 * SECOND)
  )
}

function awaitSweep(situation: Situation): Decision<Memory> {
  return halt(situation, {
    reason: 'WaitingForReplicas',
    message: `Function ${situation.seen.draining} cannot be created while its predecessor waits for its replicas to go. It is tried again once the sweeper has deleted that. To go on now, give it another name.`,
  })
}

/** Stalls on something that is read afresh at each check, and may mend without a new spec. */
function halt(situation: Situation, { reason, message }: Trouble): Decision<Memory> {
  const memory = { attempt: undefined, rested: undefined }
  return tidyUp(situation, { memory }) ?? stall(reason, message, { memory })
}

/** There is no more to do until the spec or the stack changes, or a reconcile is requested. */
function rest(situation: Situation, trouble?: Trouble): Decision<Memory> {
  const { spec, seen, planning } = situation
  const chore = tidyUp(situation, { memory: { attempt: undefined } })
  if (chore) return chore
  const memory = {
    attempt: undefined,
    again: undefined,
    ended: undefined,
    nudged: undefined,
    rested: seen.state,
  }
  if (trouble) return stall(trouble.reason, trouble.message, { memory })

  const caveat =
    planning && isIndirect(spec)
      ? ' What it reads from S3 or SSM is compared only by apply and plan --preview.'
      : ''
  return ready(`Stack ${spec.stackName} is up to date.${caveat}`, {
    rejected: null,
    memory: {
      ...memory,
      retry: undefined,
      served: seen.input.revision,
      declared: declaredBy(spec),
      protects: spec.terminationProtection || undefined,
    },
  })
}

const summarise = (changes: Change[]) => firstFew(changes.map(({ field }) => field))

/** What kind of change set it takes to find out. */
export function proposal(
  situation: Situation,
  { changes, unknown }: Comparison,
): Pick<Attempt, 'probe' | 'sameInput'> {
  const { stack } = situation.seen
  if (!stack || !isStable(stack.status)) return {}
  const vouched = isVouchedFor(situation)
  // A template's text may differ in nothing that matters.
  const certain = !vouched && changes.some(({ field }) => !field.startsWith('template'))
  const hidden = !vouched && unknown.some(({ field }) => field !== 'templateUrl')
  return {
    // The owner tag alone would update every resource, so it is first asked whether anything else would.
    probe: (stack.tags[OWNER_TAG] !== situation.owner && !certain) || undefined,
    sameInput: (!certain && !hidden) || undefined,
  }
}

function propose(situation: Situation, comparison: Comparison): Decision<Memory> {
  const { seen, memory, owner, now } = situation
  const { stack, input, state } = seen
  const { changes, unknown, declared } = comparison
  const exists = stack !== undefined && !isShell(stack.status)
  const drifted = memory.served === input.revision && !memory.again
  const known = exists ? changes : [{ field: 'stack', note: 'was deleted' }]
  const attempt: Attempt = memory.attempt ?? {
    ...proposal(situation, comparison),
    name: makeToken(owner, input.revision, [now, state, seen.operation?.head], declared),
    state,
    startedAt: now,
    summary: exists
      ? `Changed ${summarise([...changes, ...unknown]) || 'what the template refers to'}`
      : 'Created',
    corrects: (drifted && known.length === 0) || undefined,
  }
  // Drift is counted once for each attempt, however many change sets that takes.
  const restores = drifted && !attempt.probed ? known : undefined
  const creation = exists ? [] : [{ field: 'stack', note: 'will be created' }]
  return act(
    { ...createChangeSet(situation, comparison, attempt), restores },
    { memory: { attempt }, changes: creation },
  )
}

function review(situation: Situation, attempt: Attempt, changeSet: ChangeSet): Decision<Memory> {
  const { spec, seen, now } = situation
  const { stack, state, input, operation } = seen
  if (!stack || changeSet.state === 'pending')
    return wait(
      'Planning',
      `CloudFormation is working out the changes to stack ${spec.stackName}.`,
      pollAfter(situation, attempt.startedAt),
    )
  const discard = isShell(stack.status) ? deleteShell(stack) : deleteChangeSet(stack, changeSet.id)
  const conclude = (trouble?: Trouble) =>
    act(discard, { memory: { attempt: undefined, again: undefined, verdict: { state, trouble } } })

  if (changeSet.state === 'failed') {
    const message = `The change set failed: ${changeSet.reason.replace(/\.$/, '')}. Change the spec, or request a reconcile to try again.`
    return withFindings(
      { rejected: { revision: input.revision, reason: 'ChangeSetFailed', message } },
      act(discard, { memory: { attempt: undefined } }),
    )
  }
  const trouble = objection(situation, changeSet)
  if (trouble) return conclude(trouble)
  if (needsRollback(stack, changeSet)) return act(rollBack(situation, stack))
  if (changeSet.state === 'empty') return conclude()
  if (attempt.probe) {
    const name = attempt.name.replace(/^((?:\w+-){3})/, '$1t')
    return act(discard, { memory: { attempt: { ...attempt, name, probe: undefined, probed: true } } })
  }
  const { name: token, startedAt, summary, corrects } = attempt
  const restores = corrects && [{ field: 'stack', note: 'was updated by someone else' }]
  const running = { token, startedAt, summary, sent: { at: now, stamp: stack.stamp, head: operation?.head } }
  return act(
    { ...executeChangeSet(situation, changeSet.id, attempt), restores },
    { memory: { running, again: undefined }, changes: changeSet.changes },
  )
}

/** Why a change set must not be executed. */
export function objection(
  { spec, seen: { stack, undoing } }: Situation,
  changeSet: ChangeSet,
): Trouble | undefined {
  const refused = unapproved(changeSet.losses, spec)
  if (refused.length > 0) return refuseLosses(refused, 'The update')
  return stack && undoing && needsRollback(stack, changeSet)
    ? refuseRollback(spec, stack, undoing)
    : undefined
}
