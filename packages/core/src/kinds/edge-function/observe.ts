import type { Observation, Observing } from '../../model/kind.ts'
import { bareMark, isOfInstallation, type LiveMark } from '../../model/marks.ts'
import { type Distribution, readDistribution } from '../shared/cloudfront/distribution.ts'
import { fingerprintOf } from '../shared/lambda/content.ts'
import { type LiveFunction, readFunction, readVersion, type Version } from '../shared/lambda/function.ts'
import { holdsLatest, listVersions, publisherOf } from '../shared/lambda/publish.ts'
import { keptIn } from '../shared/sweep/edge-marks.ts'
import type { LogGroups } from '../shared/sweep/log-groups.ts'
import { covers, hasRoomToMark, type Pending, pendingIn } from '../shared/sweep/pending.ts'
import { attachedAt, distributionIds } from './associations.ts'
import { type Code, readCode } from './code.ts'
import { observeLogGroups } from './log-retention.ts'
import { markOf, notesOf } from './marks.ts'
import type { Memory } from './memory.ts'
import { compareFunction } from './settings.ts'
import type { Spec } from './spec.ts'

export interface Observed extends Observation {
  functionArn: string
  live?: LiveFunction
  /** Absent where another tool owns the function, during deletion, and while a release is only watched. */
  code?: Code
  /** What the sweeper has been told to delete. */
  pending: Pending[]
  /** The version to serve, if it exists yet: the pinned one, or one that holds the declared content. */
  target?: Version
  /** Not read while a version is pinned. */
  stable?: Version
  /** The newest first. Read only when something has changed. */
  versions?: Version[]
  /** Those that are declared or being left, and exist. */
  distributions: Distribution[]
  logGroups?: LogGroups
  /** Whether another object may want to edit this distribution too. */
  isShared(id: string): boolean
  reusable?: Pick<Observed, 'code' | 'target' | 'distributions'> & { wasAbsent: boolean }
}

type Reading = Observing<Spec, Observed, Memory>

export async function observe(reading: Reading): Promise<Observed> {
  const { aws, spec, owner, deleting, watchOnly, previous } = reading
  const releasing = !deleting && !watchOnly
  const [live, code] = await Promise.all([
    readFunction(aws, spec.functionName),
    spec.code && releasing ? (previous?.code ?? readCode(aws, spec.code, reading.readOnce)) : undefined,
  ])
  const mark = live && markOf(live.tags, spec, owner)
  const ids = new Set([...distributionIds(spec), ...(notesOf(mark).at?.split('.') ?? [])])
  // A revision is prepared in Lambda alone.
  const known = previous?.after === 'prepare' ? previous.distributions : undefined
  const read = (id: string) =>
    known?.find((each) => each.id === id) ??
    aws.share(`distribution ${id}`, (shared) => readDistribution(shared, id))
  const [named, found, logGroups] = await Promise.all([
    Promise.all([...ids].map(read)),
    live && releasing ? findTarget(reading, live, code, mark) : undefined,
    releasing ? observeLogGroups(reading, mark) : undefined,
  ])
  // The versions tell whose an unmarked function is, and what to delete of another tool's.
  const listing = live && (!mark || (deleting && !spec.code))
  const pending = pendingIn(live?.tags)
  const distributions = named.filter((each) => each !== undefined)
  const observed = {
    ...found,
    functionArn: `arn:${aws.partition}:lambda:${aws.region}:${aws.account}:function:${spec.functionName}`,
    live,
    code,
    reusable: { code, target: found?.target, distributions, wasAbsent: !live },
    pending,
    logGroups,
    usage: hasRoomToMark(pending) ? undefined : 'full',
    versions: found?.versions ?? (listing ? await listVersions(aws, spec.functionName) : undefined),
    distributions,
    isShared: (id: string) => reading.neighbours(id).length > 0,
  }
  return { ...observed, resource: live && resourceOf(reading, observed, mark) }
}

/** Finds the version to serve, if it can without a listing, which draws on Lambda's small shared quota. */
async function findTarget(
  { aws, spec, memory, owner, history, previous }: Reading,
  live: LiveFunction,
  code: Code | undefined,
  mark: LiveMark | undefined,
): Promise<Pick<Observed, 'target' | 'stable' | 'versions'>> {
  async function read(number?: string) {
    if (previous?.target?.State === 'Active' && previous.target.Version === number) return previous.target
    return number ? readVersion(aws, spec.functionName, number) : undefined
  }
  if (spec.version) return { target: await read(spec.version) }
  const kept = keptIn(mark)
  const stable = await read(kept[0])
  const { content } = compareFunction(spec, { live, code }, mark ?? bareMark(owner), memory)
  if (!content) return { stable }
  if (stable && holdsLatest(stable, content)) return { stable, target: stable }
  const known = await read(
    memory.published?.of === fingerprintOf(content) ? memory.published.version : undefined,
  )
  if (known) return { stable, target: known }

  // Restored code goes back to the version that had it. The newest version is tried too: another tool may have
  // published it, or we did and lost the response.
  const served = history.filter(({ result }) => result === 'Succeeded').map((each) => each.revision)
  const earlier = code ? [...kept, ...served] : []
  const versions = previous?.wasAbsent ? [] : await listVersions(aws, spec.functionName)
  const holder = versions.find(
    (each, index) => (index === 0 || earlier.includes(each.Version)) && holdsLatest(each, content),
  )
  return { stable, versions, target: await read(holder?.Version) }
}

/** What there is to own: the function, or without `code` only its releases to CloudFront. */
function resourceOf(
  { spec, owner, formerOwner, memory }: Reading,
  observed: Observed,
  mark: LiveMark | undefined,
): Observed['resource'] {
  const uid = spec.code ? 'function' : 'releases'
  const deletion = spec.code && observed.pending.find((each) => covers(each))
  // Its owner has gone, so any object of the same installation may have it back.
  if (deletion && isOfInstallation(deletion.owner, { owner, formerOwner })) return undefined
  if (deletion) {
    return { mark: { ...bareMark(deletion.owner), ...mark, owner: mark?.owner ?? deletion.owner }, uid }
  }
  if (mark) return { mark, uid }

  // Lambda does not say when a function was created. One that has lost its tags is known by its versions.
  const kept =
    observed.versions?.filter(({ Version }) => !observed.pending.some((each) => covers(each, Version))) ?? []
  if (kept.some((each) => each.Version === memory.version)) return { uid }
  if (spec.code) return { uid: memory.version ? 'another' : uid }
  if (kept.some((each) => publisherOf(each) === owner)) {
    const origin = spec.adopt || spec.adoptFrom ? 'adopted' : 'created'
    return { mark: { ...bareMark(owner), origin }, uid }
  }
  return spec.associations?.some((each) => attachedAt(observed, each)) ? { uid } : undefined
}
