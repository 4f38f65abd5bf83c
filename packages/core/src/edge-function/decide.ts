import { act, type Decision, firstFew, ready, stall, wait, withFindings } from '../engine/decision.ts'
import { digestOfField } from '../engine/declared.ts'
import type { Mark } from '../engine/marks.ts'
import { awaitQuiet, trackQuiet } from '../engine/quiet.ts'
import {
  awaitActive,
  awaitIdle,
  awaitPublishable,
  differences,
  fingerprintOf,
  type Version,
} from '../lambda/function.ts'
import { holdsLatest, publishVersion } from '../lambda/publish.ts'
import { covers, type Pending } from '../sweep/pending.ts'
import { RECLAIM_WAIT } from '../sweep/sweep.ts'
import { markForSweep, unmark } from '../sweep/writes.ts'
import { compareAssociations, type Difference, wasDeclared } from './associations.ts'
import { awaitDeployed, editNext, keepServing } from './deploy.ts'
import { obstacle } from './obstacles.ts'
import { type Memory, markOn, notesOf, publishedByUs, revisionOf, withNotes } from './records.ts'
import { compareFunction, type FunctionDifference } from './settings.ts'
import { slotName } from './spec.ts'
import {
  associate,
  createFunction,
  editDistribution,
  type Situation,
  tagFunction,
  updateCode,
  updateSettings,
  uploadRevision,
} from './writes.ts'

/** A function has 50 tags. Past this many marks, old versions wait and then share one. */
const MOST_PENDING_TAGS = 8

/** All that differs from the spec. */
interface Work {
  fn: FunctionDifference
  /** The version to serve, once `$LATEST` is as declared and has been published. */
  target?: Version
  distributions: Difference[]
  /** The marks by which the sweeper would delete what we need. */
  doomed: Pending[]
  /** What must be on record before any of it is done. */
  mark: Mark
}

type Phase = (situation: Situation, work: Work) => Decision<Memory> | undefined

export function decide(situation: Situation): Decision<Memory> {
  const work = survey(situation)
  const decision =
    obstacle(situation, work.fn) ??
    record(situation, work) ??
    reclaim(situation, work) ??
    upload(situation, work) ??
    publish(situation, work) ??
    attach(situation, work) ??
    serving(situation, work)
  const held = decision.type === 'stall' ? (keepServing(situation) ?? decision) : decision
  return withFindings(findings(situation, work, decision), held)
}

function survey(situation: Situation): Work {
  const { spec, seen, memory, owner, now } = situation
  const { associations = [] } = spec
  // A function that is being reclaimed still has what its last owner declared.
  const former = seen.live && !seen.resource ? markOn(seen.live.tags, spec, owner) : undefined
  const mark = former ? { ...situation.mark, declared: former.declared } : situation.mark
  const fn = compareFunction(spec, seen, mark, memory)
  const target = spec.version || fn.settings.length + fn.code.length === 0 ? seen.target : undefined
  const distributions = compareAssociations(seen, associations, target?.Version ?? 'new', (each) =>
    wasDeclared(mark, each),
  )
  const doomed = seen.pending.filter((each) => covers(each, target?.Version))

  // What is being left stays on record until it has been, so that a crash loses nothing.
  const slots = [...associations, ...distributions.flatMap((each) => each.edit.detach)]
  const leaving = seen.distributions.filter((each) => !each.deployed).map((each) => each.id)
  const at = [...new Set([...slots.map((each) => each.distributionId), ...leaving])].sort().join('.')
  const declared = [...fn.declared, ...slots.map(slotName).map(digestOfField)].sort()
  const outwaiting = notesOf(mark).reclaim && now < (memory.reclaimedAt ?? now) + RECLAIM_WAIT
  const notes = { ...fn.notes, at, reclaim: doomed.length > 0 || outwaiting ? '1' : '' }
  return { fn, target, distributions, doomed, mark: withNotes({ ...mark, declared }, notes) }
}

const record: Phase = (situation, { mark, fn }) => {
  const write = tagFunction(situation, mark, fn.tags)
  return write && act(write)
}

/** If the sweeper wins all the same, the function or version is found missing, and made anew. */
const reclaim: Phase = ({ seen, memory, now }, { doomed, target, mark }) => {
  if (doomed.length > 0) return act(unmark(seen.functionArn, doomed, target?.Version))
  if (!notesOf(mark).reclaim) return undefined
  const reclaimedAt = memory.reclaimedAt ?? now
  const message = 'Its deletion is cancelled. Waiting out any delete that the sweeper had already sent.'
  return wait('Reclaiming', message, reclaimedAt + RECLAIM_WAIT - now, {
    patient: true,
    memory: { reclaimedAt },
  })
}

const upload: Phase = (situation, { fn, mark }) => {
  const { spec, seen, memory, rejected, refresh } = situation
  const { code, live } = seen
  if (!code || fn.settings.length + fn.code.length === 0) return undefined
  if (rejected && rejected.revision === uploadRevision(spec, code))
    return stall(rejected.reason, rejected.message)
  if (!live) return act(createFunction(situation, code, fn.settings, mark))
  const { latest } = live
  const write =
    fn.settings.length > 0
      ? updateSettings(situation, latest, code, fn.settings)
      : updateCode(situation, latest, code)
  // An update that fails later is undone by Lambda, and so looks as if it had never been made.
  const tried = memory.updated?.id === write.id && !refresh
  return (tried ? awaitPublishable(latest) : awaitIdle(latest)) ?? act(write)
}

const publish: Phase = (situation, { target, mark }) => {
  const { spec, seen, memory, owner, now } = situation
  if (target || !seen.live) return undefined
  const { latest } = seen.live
  const of = fingerprintOf(latest)
  const quiet = trackQuiet(memory.quiet, of, now)
  const editing =
    !spec.code && notesOf(mark).good && awaitQuiet<Memory>(`function ${spec.functionName}`, quiet, situation)
  const write = publishVersion<Memory>(latest, owner, ({ Version }) => ({
    published: { version: Version, of },
  }))
  return { ...(awaitPublishable<Memory>(latest) ?? (editing || act(write))), memory: { quiet } }
}

const attach: Phase = (situation, { target, distributions, mark }) => {
  const { spec, memory, rejected } = situation
  if (!target) return undefined
  const revision = revisionOf(target.Version, spec)
  const { good } = notesOf(mark)
  if (rejected?.revision === revision && distributions.length > 0) {
    const kept = good ? ` Version ${good} keeps serving.` : ''
    const message = `${rejected.message}${kept} Correct that, or request a reconcile to try again.`
    return stall(rejected.reason, message, { memory: { release: undefined } })
  }
  const attaching = good !== target.Version || distributions.some((each) => each.edit.attach.length > 0)
  // A deployment that somebody else started has our version both before and after.
  const undisturbed = memory.served === revision && !memory.release
  return (
    (attaching ? awaitActive(target) : undefined) ??
    editNext(distributions, (difference) => associate(situation, target, difference)) ??
    (undisturbed ? undefined : awaitDeployed(situation))
  )
}

function serving(situation: Situation, work: Work): Decision<Memory> {
  const { spec, seen, memory, owner, now } = situation
  const { Version: version, FunctionArn: versionArn } = work.target as Version
  const recording = tagFunction(situation, withNotes(work.mark, { good: version }))
  if (recording) return act(recording)

  const { latest, tags } = seen.live as NonNullable<typeof seen.live>
  const old = (seen.versions ?? [])
    .filter((each) => each.Version !== version && publishedByUs(each, owner, spec))
    .filter((each) => !spec.version || !holdsLatest(each, latest))
    .map((each) => each.Version)
  const pruning = markForSweep<Memory>({ functionArn: seen.functionArn, tags, versions: old }, owner, now)
  const ids = [...new Set(spec.associations?.map((each) => each.distributionId))]
  const where =
    ids.length > 0 ? `is deployed to distribution ${firstFew(ids)}` : 'is published, and ready to attach'
  const served = revisionOf(version, spec)
  const { release } = memory
  return ready(`Version ${version} of function ${spec.functionName} ${where}.`, {
    outputs: { version, versionArn, functionArn: seen.functionArn },
    release:
      release && served !== memory.served
        ? { revision: version, result: 'Succeeded', summary: release.summary, startedAt: release.startedAt }
        : undefined,
    rejected: null,
    tidy: seen.pending.length < MOST_PENDING_TAGS ? pruning : undefined,
    memory: { served, release: undefined, quiet: undefined, pruned: pruning ? undefined : version },
  })
}

/** What is told and remembered whichever phase decides. */
function findings({ seen, memory, mark, now }: Situation, work: Work, decision: Decision<Memory>) {
  const { fn, target, distributions, doomed } = work
  const good = seen.versions?.find((each) => each.Version === notesOf(mark).good)
  const edits = !seen.code && seen.live && good && !target ? differences(good, seen.live.latest) : []
  const content = [...fn.code, ...fn.settings, ...edits]
  const releasing = [...content, ...distributions.flatMap((each) => each.changes)]
  const changes = [...releasing, ...fn.tags]
  if (doomed.length > 0) changes.unshift({ field: 'deletion', note: 'is pending, and will be cancelled' })

  const { version: earlier, ...begun } = memory.release ?? { startedAt: now, summary: '' }
  const superseded = earlier !== undefined && earlier !== target?.Version && decision.type !== 'stall'
  const summary = firstFew((content.length > 0 ? content : releasing).map((each) => each.field)) || 'version'
  const starts =
    superseded || (!memory.release && decision.type === 'act' && (releasing.length > 0 || !target))
  const under = starts ? { startedAt: now, summary } : memory.release
  const isNew = target && target.Version !== notesOf(mark).good && decision.type === 'act'
  return {
    changes,
    release: superseded ? { ...begun, revision: earlier, result: 'Superseded' as const } : undefined,
    memory: {
      release: under && isNew ? { ...under, version: target.Version } : under,
      version: (seen.resource?.mark && target?.Version) || memory.version,
      reclaimedAt: doomed.length === 0 && notesOf(mark).reclaim ? memory.reclaimedAt : undefined,
      pruned: undefined,
    },
  }
}

/** Never waits for replicas: what they hold is left to the sweeper. */
export function decideDeletion(situation: Situation): Decision<Memory> {
  const { spec, seen, mark, owner, now } = situation
  const { live, functionArn } = seen
  const slots = spec.associations?.map(slotName)
  const attached = compareAssociations(
    seen,
    [],
    '',
    (each) => slots?.includes(each.slot) || wasDeclared(mark, each),
  )
  const ours = seen.versions?.filter((each) => publishedByUs(each, owner, spec)).map((each) => each.Version)
  if (!live) return ready(`Function ${spec.functionName} is gone.`)
  const what = spec.code ? `function ${spec.functionName}` : `our versions of function ${spec.functionName}`
  const done = ready<Memory>(`The sweeper will delete ${what} once CloudFront's replicas have gone.`)
  if (!seen.resource) return done

  const doomed = { functionArn, tags: live.tags, versions: spec.code ? undefined : (ours ?? []) }
  const write =
    markForSweep<Memory>(doomed, owner, now) ?? (spec.code ? undefined : tagFunction(situation, undefined))
  return withFindings(
    { changes: attached.flatMap((each) => each.changes) },
    editNext(attached, (difference) => editDistribution(situation, difference)) ??
      awaitDeployed(situation, 'Detaching') ??
      (write ? act(write) : done),
  )
}
