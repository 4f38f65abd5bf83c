import type * as z from 'zod'
import type { Place } from '../aws/arn.ts'
import type { Aws } from '../aws/aws.ts'
import type { IamStatement } from '../aws/iam.ts'
import type { CommonSpec, ReleaseSpec } from './common-spec.ts'
import type { Concerns } from './concerns.ts'
import type { Change, Decision, Risk, Write, WritePurpose } from './decision.ts'
import type { Driver } from './driver.ts'
import type { LocalFile, ReadOnce } from './local-file.ts'
import type { LiveMark, Mark } from './marks.ts'
import type { Mode } from './mode.ts'
import type { Neighbour } from './neighbours.ts'
import type { Packaging } from './packaging.ts'
import type { Past } from './past.ts'
import type { History, Release } from './release.ts'

/** What the controller needs from every observation, to settle who owns the resource. */
export interface Observation {
  /** Absent where the resource does not exist. */
  resource?: {
    mark?: LiveMark
    /** Tells it from an earlier resource of the same name: its creation time or id. */
    uid?: string
  }
  /**
   * AWS's own words about a write that was not made with today's spec. They may quote a value from before a
   * rotation, so for a resource that has held a secret the controller leaves them out of every message.
   */
  hearsay?: string[]
  /** A digest of what else uses the object's revisions. When it changes, they are looked over for pruning again. */
  usage?: string
  /** The stamp of the last one-shot run that wrote, where the mark cannot hold it. */
  run?: string
  /** What the next write cannot change. It is all that is kept, because a whole fleet may be between two writes. */
  reusable?: object
}

/** What a kind is told at every point of a reconcile. */
interface Known<Spec, Memory> {
  spec: Spec
  /** The spec cannot be used, so `spec` is what `Kind.watched` kept. Read only what judging and undoing need. */
  watchOnly: boolean
  deleting: boolean
  /** Plain JSON, kept in status. Any of it may be lost, and none of it may change while converged. */
  memory: Memory
  /** The release under way, as the last reconcile left it. */
  release?: Release
  history: History
  /** `<installation>/<namespace>/<kind>/<name>`. */
  owner: string
  /** Where the spec came from, such as a commit. It is no part of any revision. */
  source?: string
  /** The same object in the installation that this one takes over from. What it made is ours. */
  formerOwner?: string
  now: number
  mode: Mode
  /** True once after a reconcile request, and at the start of a one-shot run: look up again what was pinned. */
  refresh: boolean
  /** Those for which `Kind.shares` gives one of these names, or may once their variables are read. */
  neighbours(...names: string[]): Neighbour[]
}

export interface Observing<Spec, Observed extends Observation, Memory> extends Known<Spec, Memory> {
  /** Refuses writes. */
  aws: Aws
  /** For a local file that the kind reads itself. */
  readOnce?: ReadOnce
  /** The local files that the spec named, by field. */
  paths?: Record<string, string>
  /** Whether a secret went into this text of the spec. */
  holdsSecret?(text: string): boolean
  /** The spec holds a value from a Secret. */
  secrets?: boolean
  /** From the observation behind the write that was just made, with what that write was for. */
  previous?: Observed['reusable'] & { after?: WritePurpose }
}

export interface Context<Spec = ReleaseSpec, Observed = Observation, Memory = object>
  extends Known<Spec, Memory> {
  observed: Observed
  /** The mark that the resource carries, or is to be created with. Ownership is already settled. */
  mark: Mark
}

/** Picks out the objects whose identity fields have these values. */
export interface Leader {
  kind: string
  fields: Record<string, unknown>
}

interface Imported {
  name: string
  spec: Record<string, unknown>
  /** Who has it now. */
  owner?: string
  /** It has been given a value from a Secret, which may be anywhere in the spec. */
  secrets?: boolean
}

export interface Previewing<Spec, Observed, Memory> extends Context<Spec, Observed, Memory> {
  /** Allows writes. */
  aws: Aws
  sleep(ms: number): Promise<void>
}

/** What it takes to fill a spec in from a build's output. */
export interface Completing {
  /** AWS as the object may reach it, in this region or else its own. */
  connect(region?: string): Promise<Aws>
  /** False where the resource has only to be found: for a deletion, or to go back. */
  releasing: boolean
  /** Wraps local work that takes real time. */
  io<T>(work: Promise<T>): Promise<T>
}

/** Something that was marked for deletion, and what a sweep made of it. */
export interface Leftover {
  resource: string
  deleted: boolean
  /** When it was marked. */
  since: number
  reason: string
  message: string
}

/** A kind of object. The controller does the rest: ownership, releases, conditions, history and redaction. */
export interface Kind<
  Spec extends CommonSpec = ReleaseSpec,
  Observed extends Observation = Observation,
  Memory = object,
  View = unknown,
> {
  name: string
  description: string
  schema: z.ZodType<Spec>
  /** The top-level fields that say which AWS resource is meant. They are immutable. */
  identity: string[]
  /** Fields from which `complete` works out the identity, where the spec leaves that out. */
  impliesIdentity?: string[]
  /** The other top-level fields that a rollback cannot do without. */
  neededToGoBack?: string[]
  /** The paths in the spec, besides `identity`, whose text can come back in an output. */
  outputsFrom?: string[][]
  /** Columns for `kubectl get`, by heading: a path such as `.spec.stage`. */
  columns: Record<string, string>
  /** What its calls need. */
  iam: IamStatement[]
  /** The default for `spec.progressDeadline`, in milliseconds. */
  progressDeadline: number
  /** Keep the resource on deletion even if we created it, unless `deletionPolicy` says otherwise. */
  retainByDefault?: boolean
  /** Its mark can only travel with a real update, so until the next one memory says who has taken it over. */
  lateMark?: boolean
  localFiles?: LocalFile[]
  /** A spec, as written, without what another of its fields replaces, so that no placeholder there is refused. */
  withoutOverridden?(spec: Record<string, unknown>): Record<string, unknown>
  /** Fills in what a build's output says, if the spec names one, and says whom to act as. Throws `Halt`. */
  complete?(spec: Spec, completing: Completing): Promise<{ spec: Spec; aws: Aws } | undefined>
  /** Whom `complete` acted as, from what `watched` has kept. */
  actAs?(aws: Aws, spec: Spec): Promise<Aws>
  /** For `package`: the spec without what only this machine has. Files that stand for a field are in it already. */
  package?(spec: Record<string, unknown>, packaging: Packaging): Promise<Record<string, unknown>>
  /** The region or account, where an ARN in the spec or the kind itself dictates one. */
  place?(spec: Spec): Place

  /** The resource in words: "stage prod of API a1b2c3". Two specs that mean one resource give the same text. */
  describe(spec: Spec): string
  /** Objects with the same affinity are checked at the same moment, so that their reads can be shared. */
  affinity?(spec: Spec): string
  /** The resources whose events wake the object. A kind that names none is only polled. */
  concerns?(spec: Spec, observed: Observed): Concerns

  /** The resources of other objects that a spec, as written, reads. Those objects go first. */
  follows?(spec: Record<string, unknown>): Leader[]
  /** The names by which `neighbours` finds an object: what it may have in common with others, such as its API. */
  shares?(object: Pick<Neighbour, 'spec' | 'identity' | 'history'>): string[]
  /** The `ref` that a spec, as written, pins. It may be invalid. */
  pinIn?(spec: Record<string, unknown>): string | undefined
  /** The flags with which `evenkeel logs` shows the log behind a failure's cause, if it has one. */
  logFlags?(cause: string): string | undefined
  /** For plans: the risk in a change, where its field and values alone tell. */
  riskOf?(change: Change): Risk | undefined
  /** As little of a spec as judging and undoing its release need. It is kept in the status. */
  watched(spec: Spec): Spec

  observe(reading: Observing<Spec, Observed, Memory>): Promise<Observed>
  driver: Driver<Context<Spec, Observed, Memory>, View, Memory>
  /** Reached only where the resource is ours to delete, or already gone. `discard` deletes its next revision. */
  decideDeletion(context: Context<Spec, Observed, Memory>, discard?: Write<Memory>): Decision<Memory>
  /** For the plan of a deletion: what becomes of each thing that the resource holds. */
  partsOf?(aws: Aws, observed: Observed): Promise<Change[]>
  /** Clears away what a release in preparation has made, before the resource is retained or handed over. */
  beforeRetaining?(context: Context<Spec, Observed, Memory>): Decision<Memory> | undefined
  /** For `plan --preview`: improves on the plan by asking AWS. It may write, but must leave nothing behind. */
  preview?(context: Previewing<Spec, Observed, Memory>, planned: Decision<Memory>): Promise<Decision<Memory>>
  /** Its history, from AWS alone, or nothing if there is no such resource. It may rely only on `identity`. */
  readPast?(aws: Aws, spec: Spec, owner: string): Promise<Past | undefined>
  /** Writes the mark and nothing else. `undefined` where a mark can only travel with a real update. */
  writeMark(context: Context<Spec, Observed, Memory>, mark: Mark): Write<Memory> | undefined

  /**
   * Finishes the deletions of these installations that outlived their objects, from what AWS alone knows.
   * It runs every few minutes for each account. Trouble with one resource must not keep it from the rest.
   */
  sweep?(context: { aws: Aws; installations: string[] }): Promise<Leftover[]>

  /** For `evenkeel import`: the spec that adopts a live resource and releases nothing. Throws `Halt`. */
  import: {
    arguments: string[]
    read(aws: Aws, values: string[]): Promise<Imported>
  }
}

/** What the controller needs whatever the kind: for an AwsAccount, and for a `stackOutputRef`. */
export const CONTROLLER_IAM: IamStatement[] = [
  // Pod Identity's session tags pass to the role that is assumed, which counts as tagging its session.
  { actions: ['sts:AssumeRole', 'sts:TagSession', 'cloudformation:DescribeStacks'] },
]
