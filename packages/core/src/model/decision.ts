import type { Aws } from '../aws/aws.ts'
import type { ReleaseFindings } from './release.ts'

/** One difference between what is live and what is declared. */
export interface Change {
  field: string
  from?: unknown
  to?: unknown
  /** Words in place of values: "integration changed". */
  note?: string
  /** In a result, every change has one. */
  action?: 'add' | 'remove' | 'change'
  /** The values inside it that differ, each under its path from here. Those that may be secret are hidden. */
  details?: Change[]
  risks?: Risk[]
  /** `from` and `to` stand where people put secrets, so leave them out of what is published. */
  sensitive?: true
}

/** What a reviewer should see first. Its `note` quotes no value, so that hiding `from` and `to` hides them all. */
export interface Risk extends Pick<Change, 'field' | 'from' | 'to'> {
  /** It widens permissions, loses authorization or discards data. */
  type: 'permissions' | 'authorization' | 'data'
  note: string
}

export type WritePurpose = 'prepare' | 'shift' | 'rollback' | 'repair' | 'record' | 'cleanup' | 'delete'

/** A described write. Building one does nothing: the controller calls `perform`. */
export interface Write<Memory = object> {
  /** The status reason while it is under way, in CamelCase. */
  reason: string
  /** What it does, in the imperative: "Point stage prod at deployment x1y2z3". */
  summary: string
  /** Set by the controller, from the question that the write answers. */
  purpose?: WritePurpose
  /**
   * Set where the write puts declared fields right. If the spec has not changed since it was last Ready,
   * that is drift, and counts towards giving up on each of these fields.
   */
  restores?: Change[]
  /** The other fields that it sets, to be named if it keeps having no effect. */
  sets?: Change[]
  /** Tells this write from another with the same summary. The same write is made three times an hour at most. */
  id?: string
  /** AWS's name for the state that it was decided on, such as an ETag. Under a new one it may be sent again at once. */
  basis?: string
  /** How long AWS's reads may take to show it. */
  lag?: number
  /** It also writes the mark. */
  marks?: boolean
  /** AWS's refusal of it says nothing about the revision, which is therefore not rejected. */
  blameless?: boolean
  /** To make it again would do harm, so memory is always saved first. */
  unrepeatable?: boolean
  /** Of the objects that want a write with the same key, one goes first and the rest wait for its release. */
  once?: string
  /** Makes the call, and may return a receipt to merge into memory. */
  perform(aws: Aws): Promise<Partial<Memory> | undefined> | Promise<void>
}

export interface Trouble {
  /** For the status, in CamelCase. */
  reason: string
  /** The current cause, then what to do about it. */
  message: string
}

/** What any decision may carry besides its verdict. */
export interface Findings<Memory = object> {
  /** Merged into the kind's memory. A key set to `undefined` is forgotten. */
  memory?: Partial<Memory>
  /** Everything that still differs, for plans. */
  changes?: Change[]
  /** Replaces the outputs. They should name only what is serving. */
  outputs?: Record<string, string>
  /** Set by the release controller alone. */
  release?: ReleaseFindings
  /** Housekeeping, such as pruning, which leaves the verdict as it is even if it fails. */
  cleanup?: Write<Memory>
}

interface Ready {
  type: 'ready'
  reason: string
  message: string
}

export interface Wait {
  type: 'wait'
  reason: string
  /** Keep it free of running times: each new text is a status write. */
  message: string
  /** When to look again, in milliseconds. */
  delay: number
  /** The progress deadline starts again whenever this or the reason changes. */
  progress?: string
  /** For a wait that ends by itself, such as a pause. One that only a person can end must stall in time. */
  noDeadline?: boolean
  /** Time on top of the progress deadline, in which the spec itself expects nothing to happen. */
  allowance?: number
  /** What to do once the progress deadline has passed. By default the object stalls. */
  overdue?(): Decision
}

export interface Stall extends Trouble {
  type: 'stall'
  /** When to look again. By default, at the object's interval. */
  delay?: number
}

export type Hold<Memory = object> = Findings<Memory> & (Wait | Stall)
export type Act<Memory = object> = Findings<Memory> & { type: 'act'; write: Write<Memory> }
/** Something that is left to do, or to wait for. */
export type Step<Memory = object> = Hold<Memory> | Act<Memory>
export type Decision<Memory = object> = Step<Memory> | (Findings<Memory> & Ready)

/** From `decideDeletion`: there is nothing left to delete. */
export const ready = <Memory = object>(
  message: string,
  extra?: Findings<Memory> & { reason?: string },
): Decision<Memory> => ({ type: 'ready', reason: 'Serving', message, ...extra })

export const wait = <Memory = object>(
  reason: string,
  message: string,
  delay: number,
  extra?: Findings<Memory> & Omit<Wait, 'type' | 'reason' | 'message' | 'delay'>,
): Findings<Memory> & Wait => ({ type: 'wait', reason, message, delay, ...extra })

export const stall = <Memory = object>(
  reason: string,
  message: string,
  extra?: Findings<Memory> & { delay?: number },
): Findings<Memory> & Stall => ({ type: 'stall', reason, message, ...extra })

export const stallOn = <Memory = object>(
  { reason, message }: Trouble,
  extra?: Findings<Memory> & { delay?: number },
) => stall(reason, message, extra)

export const act = <Memory = object>(write: Write<Memory>, extra?: Findings<Memory>): Act<Memory> => ({
  type: 'act',
  write,
  ...extra,
})

export const purposed = <Some extends Decision>(purpose: WritePurpose, decision: Some): Some =>
  decision.type === 'act' ? { ...decision, write: { ...decision.write, purpose } } : decision

/** A decision with findings made on the way to it. Its own take precedence. */
export function withFindings<Memory, Some extends Findings<Memory>>(
  found: Findings<Memory>,
  decision: Some,
): Some {
  // Not a spread: a decision that has been through here has these keys even where it found nothing.
  const { changes = found.changes, outputs = found.outputs, release = found.release } = decision
  return { ...decision, changes, outputs, release, memory: { ...found.memory, ...decision.memory } }
}
