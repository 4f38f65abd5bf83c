import { fromNote } from '../model/credit.ts'
import { stall } from '../model/decision.ts'
import { timeWait } from '../model/progress-deadline.ts'
import { type Failure, MANUAL, MANUAL_ROLLBACK, type Release } from '../model/release.ts'
import { closedGate } from './forward.ts'
import {
  enter,
  fail,
  liftRejection,
  noteOutsideRollback,
  startRollback,
  succeed,
  supersede,
} from './history.ts'
import { type Ruling, verificationTime } from './proof.ts'
import { decodeRejection, isLiftedBy, rejects } from './rejection.ts'
import {
  hasArrived,
  hasBeenStable,
  inPhase,
  nameOf,
  onTrial,
  type Rollout,
  remember,
  returningTo,
} from './rollout.ts'
import { answering } from './steering.ts'
import { issueTicket } from './ticket.ts'
import { addWatchedTime } from './watching.ts'

// Brings memory up to date with what AWS shows and what people have asked. None of it takes a write, so it is
// remembered even while the object is suspended.

export const catchUp = (rollout: Rollout): Rollout =>
  [
    // What the record in AWS knows and memory may not, and what lifts a rejection.
    recallRejection,
    recallReturn,
    keepRollbackTarget,
    answering('retry'),
    liftIfAsked,
    notCurrentWhileLeaving,
    // How the release under way has fared.
    trackQuiet,
    keepAtGate,
    followEdit,
    concludeRelease,
    dropLateRollback,
    followCandidate,
    followPin,
    // The other requests are about the release as it stands now.
    answering('rollback'),
    notCurrentWhileLeaving,
    answering('pause'),
    answering('resume'),
    settlePause,
    issueTicket,
    answering('promote'),
    setSpecAside,
  ].reduce((each, transition) => transition(each), rollout)

/** Lifts the rejection if a reconcile request, a retry or another `apply` asks for that. */
function liftIfAsked(given: Rollout): Rollout {
  const { memory, record, request, candidate, context } = given
  const { release } = memory
  const rollout = remember(given, { lifted: record.rej ? memory.lifted : undefined })
  // A rollback with `-f` could not record the cluster's last reconcile request, so an old one would look new.
  const mayBeOld = context.mode.remembers && record.rej?.startsWith(MANUAL)
  const asked = given.asked.filter((each) => !(mayBeOld && each === 'inherited'))
  const underTraffic = memory.rejected?.underTraffic ?? candidate?.failure?.underTraffic
  if (!asked.some((each) => isLiftedBy(each, { note: record.rej, underTraffic, request }))) return rollout
  // AWS may go on showing the failure that is being retried. That must not fail the retry too.
  const isOldFailure = candidate?.failure && !inPhase(rollout, 'Shifting', 'Progressing')
  return remember(liftRejection(rollout), {
    retry: undefined,
    judged: isOldFailure ? candidate.attempt : memory.judged,
    release: release && { ...release, waiting: undefined },
  })
}

/** Takes a rejection from the record, where memory was lost or another process made it. */
function recallRejection(rollout: Rollout): Rollout {
  const { memory, record, wanted, candidate } = rollout
  const note = record.rej
  if (!note || memory.rejected || memory.lifted) return rollout
  const [rejected] = [wanted, candidate].flatMap(
    (each) => (each && decodeRejection(note, each, nameOf(rollout, each), fromNote(record.outBy))) ?? [],
  )
  const recalled = remember(rollout, { rejected })
  return rejected?.reason === MANUAL_ROLLBACK ? noteOutsideRollback(recalled, rejected) : recalled
}

/** Takes up a person's rollback that the record shows as unfinished. */
function recallReturn(rollout: Rollout): Rollout {
  const { memory, record, stable, context } = rollout
  const to = record.back
  const over = !stable || stable === to || context.history[0]?.revision === to
  if (!to || over || memory.release || memory.lifted) return rollout
  const { release } = startRollback(rollout, { id: stable, ref: stable }, to).memory
  return remember(rollout, { release: release && { ...release, manual: { told: true } } })
}

/** Another process may record a candidate as stable while a person rolls it back. The rollback keeps its target. */
function keepRollbackTarget(rollout: Rollout): Rollout {
  const { release, rejected } = rollout.memory
  const to = release?.from
  if (!release?.manual || release.to || !to || to === release.ref || rollout.stable !== release.ref)
    return rollout
  return remember(rollout, {
    release: { ...release, to, manual: {} },
    rejected: rejected && { ...rejected, to },
  })
}

/** During a rollback to an earlier revision, the record still calls the one being left stable. It is not Ready. */
function notCurrentWhileLeaving(rollout: Rollout): Rollout {
  const { wanted, memory } = rollout
  const to = returningTo(rollout)
  const leaving = to && (memory.release?.to || rejects(memory.rejected, wanted))
  return wanted?.current && leaving && wanted.ref !== to
    ? { ...rollout, wanted: { ...wanted, current: false } }
    : rollout
}

/** Once the record shows a pause or its end, the record alone says how it stands. */
function settlePause(rollout: Rollout): Rollout {
  const { memory, record } = rollout
  return memory.pause?.holds === !!record.hold ? remember(rollout, { pause: undefined }) : rollout
}

/** A one-shot `rollback` or `pause` releases nothing. It needed its spec only to name the revision to reject. */
function setSpecAside(rollout: Rollout): Rollout {
  if (rollout.context.mode.forward) return rollout
  const why = stall('StandingBy', 'Nothing more was asked of this run.')
  return { ...rollout, wanted: undefined, blocked: why, unusable: { why } }
}

function trackQuiet(rollout: Rollout): Rollout {
  const { memory, wanted, context } = rollout
  const fingerprint = wanted?.edit?.fingerprint
  if (!fingerprint || fingerprint === memory.quiet?.fingerprint) return rollout
  return remember(rollout, { quiet: { fingerprint, since: context.now } })
}

/**
 * The wanted revision may have some traffic without having passed the gates, as when somebody else started its canary.
 * The candidate then gets another id than the wanted one, so that the rest of the traffic waits at the gates.
 */
function keepAtGate(rollout: Rollout): Rollout {
  const { memory, record, wanted } = rollout
  const { release } = memory
  const candidate = onTrial(rollout)
  if (!wanted || candidate?.id !== wanted.id || candidate.percent === 100) return rollout
  const admitted = release ? release.id === wanted.id : record.next === candidate.ref
  if (admitted || !closedGate(rollout, wanted)) return rollout
  const id = release?.ref === candidate.ref ? release.id : candidate.ref
  return { ...rollout, candidate: { ...candidate, id } }
}

/** An edit of the spec can change the wanted id and keep the same `ref`. The release goes on under the new id. */
function followEdit(rollout: Rollout): Rollout {
  const { memory, candidate, wanted } = rollout
  const { release } = memory
  if (release?.phase !== 'Progressing' || release.ref !== candidate?.ref) return rollout
  return wanted && candidate?.id === wanted.id
    ? remember(rollout, { release: { ...release, id: wanted.id } })
    : rollout
}

/** The release under way is over, if it has no candidate left and AWS shows how it ended. */
function concludeRelease(rollout: Rollout): Rollout {
  const { memory, candidate, stable, wanted } = rollout
  const { release } = memory
  if (!release || release.phase === 'RollingBack' || candidate?.id === release.id) return rollout
  const recorded = release.ref === stable && release.from !== stable
  const arrived = recorded || release.phase === 'Passed' || (wanted?.current && wanted.id === release.id)
  if (arrived && release.phase !== 'Preparing') return succeed(rollout)
  // A first release is given its traffic without a save, so a process that was killed then left it as Preparing.
  if (wanted?.current && release.phase === 'Preparing' && !release.from)
    return succeed(remember(rollout, { release: { ...release, ref: wanted.ref } }))
  return wanted?.current ? supersede(rollout, wanted) : rollout
}

/** AWS finished the release before a person's rollback could stop it, and cannot undo it. So it counts as released. */
function dropLateRollback(rollout: Rollout): Rollout {
  const { memory, candidate } = rollout
  const asked = memory.release?.manual && memory.release.ref === candidate?.ref
  if (!asked || !candidate?.irreversible || !hasArrived(candidate)) return rollout
  const summary = 'It finished before the rollback could stop it'
  return enter(liftRejection(rollout), 'Progressing', { ...candidate, summary })
}

/** Gives the candidate a release in memory, in the right phase, also if another process started it. */
function followCandidate(rollout: Rollout): Rollout {
  const { memory, candidate } = rollout
  const { release, rejected } = memory
  if (!candidate) return rollout
  const isRejected = rejects(rejected, candidate)
  // AWS went on to complete it, so it has not failed after all.
  if (isRejected && hasArrived(candidate) && !rejected?.underTraffic) {
    return enter(liftRejection(rollout), 'Progressing', candidate)
  }
  if (inPhase(rollout, 'RollingBack') || isRejected) {
    const judged = candidate.failure || isRejected ? (candidate.attempt ?? memory.judged) : memory.judged
    const idle = !release || release.id === candidate.id
    return remember(idle && release?.phase !== 'RollingBack' ? startRollback(rollout, candidate) : rollout, {
      judged,
    })
  }
  if (!onTrial(rollout)) return rollout
  if (release?.id === candidate.id) {
    return release.phase === 'Passed' ? rollout : enter(rollout, 'Progressing', candidate)
  }
  // After a shift, reads may still show the candidate that it replaces.
  return inPhase(rollout, 'Shifting', 'Progressing') || hasArrived(candidate)
    ? rollout
    : enter(rollout, 'Progressing', candidate)
}

/** A pin of an earlier revision is followed even where the rest of the spec cannot be used. */
function followPin(rollout: Rollout): Rollout {
  const { unusable, memory, stable, candidate } = rollout
  const pin = unusable?.pin
  if (!pin || !hasBeenStable(rollout, pin) || memory.rejected?.ref === pin) return rollout
  if (candidate?.ref === pin || memory.release?.to === pin || inPhase(rollout, 'Passed')) return rollout
  const pinned = { id: pin, ref: pin }
  if (pin !== stable) return startRollback(supersede(rollout, pinned), candidate ?? pinned, pin)
  const trial = onTrial(rollout)
  return trial ? startRollback(supersede(rollout, pinned), trial) : rollout
}

/** Fails the candidate if its driver, a check or the progress deadline says so. */
export function judge(given: Rollout, ruling: Ruling): Rollout {
  const { candidate, memory, wanted } = given
  if (!candidate || inPhase(given, 'RollingBack') || rejects(memory.rejected, candidate)) return given
  if (candidate.attempt !== undefined && candidate.attempt === memory.judged && !onTrial(given)) return given
  const { rollout, overdue } = timeProgress(given)
  const failure = candidate.failure ?? ruling.failure ?? overdue
  if (!failure) return countWatched(rollout, ruling)

  // Somebody else's failed release, of a revision that is not wanted, is undone and not recorded.
  const concernsUs = memory.release?.id === candidate.id || !wanted || wanted.id === candidate.id
  const failed = concernsUs ? fail(rollout, candidate, failure) : rollout
  return remember(startRollback(failed, candidate), { judged: candidate.attempt })
}

/** Counts the time towards `verify.for`, once the candidate has all the traffic. A hold resets it. */
function countWatched(rollout: Rollout, { hold }: Ruling): Rollout {
  const { candidate, memory, context } = rollout
  if (!candidate || !hasArrived(candidate) || verificationTime(rollout, candidate) === undefined)
    return rollout
  const open = memory.release?.id === candidate.id ? rollout : enter(rollout, 'Progressing', candidate)
  const release = open.memory.release as Release
  const known = release.step?.percent === 100 && !hold ? release.step : { percent: 100 }
  return remember(open, { release: { ...release, step: hold ? known : addWatchedTime(known, context.now) } })
}

function timeProgress(rollout: Rollout): { rollout: Rollout; overdue?: Failure } {
  const { candidate, memory, progressDeadline, context } = rollout
  const { release } = memory
  if (!release || release.id !== candidate?.id) return { rollout }
  const { progress, overdue } = candidate
  const timed =
    overdue && progress?.type === 'wait'
      ? timeWait(progress, release.waiting, progressDeadline, context.now)
      : undefined
  return {
    rollout: remember(rollout, { release: { ...release, waiting: timed?.waiting } }),
    overdue: timed && timed.left <= 0 ? overdue : undefined,
  }
}
