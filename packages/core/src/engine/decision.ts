import type { Aws } from '../aws/aws.ts'

/** One difference between what is live and what is declared. */
export interface Change {
  field: string
  from?: unknown
  to?: unknown
  /** Words in place of values: "integration changed". */
  note?: string
}

/** A described write. Building one does nothing: the engine calls `perform`, once memory is saved. */
export interface Write<Memory> {
  /** The status reason while it is under way, in CamelCase. */
  reason: string
  /** What it does, in the imperative: "Point stage prod at deployment x1y2z3". */
  summary: string
  /**
   * Set where the write puts declared fields right. If the spec has not changed since it was last Ready,
   * that is drift, and counts towards giving up on each of these fields.
   */
  restores?: Change[]
  /** Tells this write from another with the same summary. The same write is not repeated while reads lag. */
  id?: string
  /** How long AWS's reads may take to show it. */
  lag?: number
  /** The revision to reject if AWS refuses the write. */
  revision?: string
  /** Of the objects that want a write with the same key, one goes first and the rest wait for its release. */
  once?: string
  /** Makes the call, and may return a receipt to merge into memory. */
  perform(aws: Aws): Promise<Partial<Memory> | undefined> | Promise<void>
}

/** A release that ended, for the history. */
export interface Release {
  /** What a user would pin to return to it. */
  revision: string
  result: 'Succeeded' | 'Failed' | 'Superseded'
  summary: string
  startedAt: number
}

/** What a kind remembers of a release while it is under way. */
export type OpenRelease = Pick<Release, 'summary' | 'startedAt'>

/** The history's entry for a release, with the reason for its end in place of its summary if one is given. */
export const endRelease = (
  { summary, startedAt }: OpenRelease,
  revision: string,
  result: Release['result'],
  why = summary,
): Release => ({ revision, result, summary: why, startedAt })

export interface Trouble {
  /** For the status, in CamelCase. */
  reason: string
  /** The current cause, then what to do about it. */
  message: string
}

/** A revision that failed, and is not tried again until another is wanted or a reconcile is requested. */
export interface Rejection extends Trouble {
  revision: string
}

/** What any decision may carry besides its verdict. */
export interface Findings<Memory> {
  /** Merged into memory. A key set to `undefined` is forgotten. */
  memory?: Partial<Memory>
  /** Everything that still differs, for plans. */
  changes?: Change[]
  /** Replaces the outputs. They should name only what is serving. */
  outputs?: Record<string, string>
  /** Appended to the history. Forget the release in `memory` too, so that it is recorded once. */
  release?: Release
  /** Sets the rejection, or with `null` lifts it. */
  rejected?: Rejection | null
}

interface Ready<Memory> {
  type: 'ready'
  reason: string
  message: string
  /** Housekeeping, such as pruning, which does not make the object any less Ready. */
  tidy?: Write<Memory>
}

export interface Wait<Memory> {
  type: 'wait'
  reason: string
  /** Keep it free of running times: each new text is a status write. */
  message: string
  /** When to look again, in milliseconds. */
  delay: number
  /** The progress deadline starts again whenever this or the reason changes. */
  progress?: string
  /** Exempt from the progress deadline: a pause, or a wait for somebody else. */
  patient?: boolean
  /** Time on top of the progress deadline, in which the spec itself expects nothing to happen. */
  allowance?: number
  /** What to do once the progress deadline has passed. By default the object stalls. */
  overdue?(): Decision<Memory>
}

export interface Stall extends Trouble {
  type: 'stall'
  /** When to look again. By default, at the object's interval. */
  delay?: number
}

export type Decision<Memory> = Findings<Memory> &
  (Ready<Memory> | Wait<Memory> | Stall | { type: 'act'; write: Write<Memory> })

type Extra<Verdict, Memory> = Findings<Memory> & Omit<Verdict, 'type' | 'reason' | 'message' | 'delay'>

/** The change is serving. From `decideDeletion`: there is nothing left to delete. */
export const ready = <Memory>(
  message: string,
  extra?: Extra<Ready<Memory>, Memory> & { reason?: string },
): Decision<Memory> => ({ type: 'ready', reason: 'Serving', message, ...extra })

export const wait = <Memory>(
  reason: string,
  message: string,
  delay: number,
  extra?: Extra<Wait<Memory>, Memory>,
): Findings<Memory> & Wait<Memory> => ({ type: 'wait', reason, message, delay, ...extra })

export const stall = <Memory>(
  reason: string,
  message: string,
  extra?: Findings<Memory> & { delay?: number },
): Findings<Memory> & Stall => ({ type: 'stall', reason, message, ...extra })

export const stallOn = <Memory>(
  { reason, message }: Trouble,
  extra?: Findings<Memory> & { delay?: number },
) => stall(reason, message, extra)

export const act = <Memory>(write: Write<Memory>, extra?: Findings<Memory>): Decision<Memory> => ({
  type: 'act',
  write,
  ...extra,
})

/** A decision with findings made on the way to it. Its own take precedence. */
export function withFindings<Memory>(found: Findings<Memory>, decision: Decision<Memory>): Decision<Memory> {
  // Not a spread: a decision that has been through here has these keys even where it found nothing.
  const { changes = found.changes, outputs = found.outputs } = decision
  const { release = found.release, rejected = found.rejected } = decision
  const memory = { ...found.memory, ...decision.memory } as Partial<Memory>
  return { ...decision, changes, outputs, release, rejected, memory }
}
