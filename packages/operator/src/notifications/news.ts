import type { EngineEvent, ObjectRef } from '@evenkeel/core'
import { lru, type Managed, reportOf } from '@evenkeel/core/hosting'

/** Something that a team wants to be told. */
export interface News {
  object: ObjectRef
  uid?: string
  tone: 'good' | 'bad' | 'waiting'
  /** Follows the object's name. These are our words alone. */
  headline: string
  /** It may quote the spec, or AWS. */
  detail: string
}

type Words = Pick<News, 'tone' | 'headline' | 'detail'>
type Report = NonNullable<ReturnType<typeof reportOf>>

export const waitsForPerson = ({ state, reason }: Report): boolean =>
  state === 'Reconciling' && ['WaitingForApproval', 'Paused'].includes(reason)

/**
 * What a person is needed for, if anything. A stall's words may change at each try, while a wait's name the
 * revision or the step that waits.
 */
function needIn(report: Report | undefined): string | undefined {
  if (report && waitsForPerson(report)) return `${report.reason} ${report.message}`
  return report?.state === 'Stalled' ? report.reason : undefined
}

/** Picks the news from a controller's events: a release that ended, a stall, and a wait for a person. */
export class NewsFilter {
  /** The last need that was told of each object, which a passing error in between does not make news again. */
  private readonly told = lru<string>(10_000)

  /** `stored` is the object as its reconcile found it. */
  newsIn(event: EngineEvent, stored: Managed): News | undefined {
    const words = this.wordsFor(event, stored)
    return words && 'object' in event ? { ...words, object: event.object, uid: stored.uid } : undefined
  }

  private wordsFor(event: EngineEvent, stored: Managed): Words | undefined {
    const { uid = '', generation, requestedAt } = stored
    if (event.type === 'release' || event.type === 'milestone') this.told.delete(uid)
    if (event.type === 'release') {
      const detail = `Revision ${event.revision}: ${event.summary}`
      if (event.result === 'Failed') return { tone: 'bad', headline: 'had a release fail', detail }
      return event.result === 'Succeeded' ? { tone: 'good', headline: 'was released', detail } : undefined
    }
    if (event.type !== 'status') return undefined

    const { state, reason, message: detail } = event
    if (state === 'Ready' || state === 'Deleted') this.told.delete(uid)
    const need = needIn(event)
    // The stored status is what an earlier leader has told.
    if (!need || need === needIn(reportOf(stored))) return undefined
    const telling = `${generation} ${requestedAt} ${need}`
    if (this.told.get(uid) === telling) return undefined
    this.told.set(uid, telling)
    if (state !== 'Stalled') return { tone: 'waiting', headline: `waits for a person (${reason})`, detail }
    const headline = reason === 'RolledBack' ? 'was rolled back' : `is stalled (${reason})`
    return { tone: 'bad', headline, detail }
  }
}
