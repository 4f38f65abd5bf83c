import type { CommonSpec } from './common-spec.ts'
import { act, type Decision, ready, stall, type Write, withFindings } from './decision.ts'
import type { Deciding, Kind, Observation } from './kind.ts'
import { type Mark, newMark, sameMark } from './marks.ts'
import type { Memory } from './status.ts'
import { sentence } from './words.ts'

export type Given = Deciding<CommonSpec, Observation, object>

export type Claim =
  /** `restored`: ours by memory, after another tool stripped the mark. */
  | { standing: 'absent' | 'ours' | 'restored' | 'adoptable'; mark: Mark }
  | { standing: 'foreign'; mark: Mark; owner?: string }

/** Who the resource belongs to, and the mark that it should carry if that is us. */
export function claim(owner: string, spec: CommonSpec, { resource }: Observation, memory: Memory): Claim {
  const fresh = newMark(owner)
  if (!resource) return { standing: 'absent', mark: fresh }

  const live = resource.mark
  const remembered = memory.incarnation === resource.incarnation ? memory.mark : undefined
  const adopted: Mark = { ...fresh, ...live, owner, origin: 'adopted' }
  if (live?.owner === owner && live.origin) {
    return { standing: 'ours', mark: { ...live, origin: live.origin } }
  }
  if (live?.owner === owner) {
    return { standing: remembered ? 'restored' : 'ours', mark: remembered ?? adopted }
  }
  if (live?.owner && live.owner !== (remembered && memory.predecessor)) {
    const standing = spec.adoptFrom === live.owner ? 'adoptable' : 'foreign'
    return { standing, mark: adopted, owner: live.owner }
  }
  if (remembered) return { standing: 'restored', mark: remembered }
  // What an earlier owner declared before it let go is not ours to reset.
  return { standing: spec.adopt ? 'adoptable' : 'foreign', mark: { ...adopted, declared: [] } }
}

const relabel = (write: Write<object>, reason: string, summary: string) => ({ ...write, reason, summary })

/** The kind's decision, once the resource is marked as ours. */
export function decideOwned(kind: Kind, situation: Given, found: Claim): Decision<object> {
  const resource = kind.describe(situation.spec)
  if (found.standing === 'foreign') {
    return found.owner
      ? stall(
          'OwnedByAnother',
          `${sentence(resource)} belongs to ${found.owner}. To take it over, set adoptFrom: ${found.owner}`,
        )
      : stall('NotOwned', `${sentence(resource)} already exists. To take it over, set adopt: true`)
  }
  const decision = kind.decide(situation)
  const live = situation.seen.resource?.mark
  if (found.standing === 'absent' || sameMark(live, situation.mark)) return decision

  // A resource that the kind cannot work with is left as it was found.
  if (found.standing === 'adoptable' && decision.type === 'stall') return decision
  const write = kind.writeMark(situation, situation.mark)
  if (!write) return decision
  const change = { field: 'owner', from: live?.owner, to: situation.owner }
  if (found.standing === 'adoptable') {
    const adoption = { ...relabel(write, 'Adopting', `Adopt ${resource}`), restores: [change] }
    return withFindings(decision, act(adoption, { changes: [change, ...(decision.changes ?? [])] }))
  }
  const restores = found.standing === 'restored' ? [{ field: 'mark', note: 'was removed' }] : undefined
  const marking = { ...relabel(write, 'Marking', `Put evenkeel's mark on ${resource}`), restores }
  return withFindings(decision, act(marking, { changes: [...(restores ?? []), ...(decision.changes ?? [])] }))
}

/** What deleting the object does to the resource: nothing, a hand-over, a release, or the kind's deletion. */
export function decideDeparture(
  kind: Kind,
  situation: Given,
  { standing, mark }: Claim,
  /** The owner that another object in the namespace would be, where it names the same resource. */
  heir?: string,
): Decision<object> {
  const { spec, seen, owner } = situation
  const resource = kind.describe(spec)
  const left = (reason: string, why: string) =>
    ready<object>(`Left ${resource} in place: ${why}.`, { reason })
  if (standing === 'foreign' || standing === 'adoptable') {
    const now = seen.resource?.mark?.owner
    return left(now ? 'NotOwned' : 'Retained', now ? `it belongs to ${now}` : 'it has no owner')
  }

  const byDefault = mark.origin === 'created' && !kind.retainByDefault ? 'Delete' : 'Retain'
  const deletes = (spec.deletionPolicy ?? byDefault) === 'Delete'
  if (deletes && !heir) return kind.decideDeletion(situation)
  if (standing === 'absent') return ready(`There is no ${resource}.`, { reason: 'Deleted' })

  const chore = kind.beforeRetaining?.(situation)
  if (chore) return chore
  const marked = seen.resource?.mark?.owner === owner
  const write = marked || heir ? kind.writeMark(situation, { ...mark, owner: heir }) : undefined
  if (!write) return left('Retained', heir ? `${heir} names it too` : 'it is retained')
  return act(
    heir
      ? relabel(write, 'HandingOver', `Hand ${resource} over to ${heir}`)
      : relabel(write, 'Retaining', `Give up ${resource} and leave it in place`),
  )
}
