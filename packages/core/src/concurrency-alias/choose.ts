import { act, type Decision, stall } from '../engine/decision.ts'
import type { Deciding } from '../engine/kind.ts'
import { awaitQuiet, type Quiet } from '../engine/quiet.ts'
import type { Version } from '../lambda/function.ts'
import { publishVersion } from '../lambda/publish.ts'
import { awaitActive, awaitPublishable } from '../lambda/readiness.ts'
import { unfit } from './capacity.ts'
import { routedBy } from './live.ts'
import type { Seen } from './observe.ts'
import type { Memory } from './records.ts'
import type { Spec } from './spec.ts'

/** The number of a version, or what must happen before there is one. */
export type Chosen = string | Decision<Memory>

/** The version that the alias should serve: the pinned one, or `$LATEST` once it is quiet and published. */
export function choose(situation: Deciding<Spec, Seen, Memory>, latest: Version, quiet: Quiet): Chosen {
  const { spec, seen, mark, owner } = situation
  const { target, alias } = seen
  const busy = spec.version ? undefined : awaitPublishable<Memory>(latest)
  if (busy) return busy
  const routed = routedBy(alias)
  const aim = routed.find((version) => version === mark.notes.next) ?? alias?.version
  if (target && target === aim) return target

  const unquiet = spec.version ? undefined : awaitQuiet<Memory>('the function', quiet, situation)
  if (unquiet) return unquiet
  if (!target) {
    const refusal = spec.provisionedConcurrency ? unfit(latest) : undefined
    const receipt = ({ Version: version }: Version) => ({ holds: { fingerprint: quiet.revision, version } })
    return refusal ?? act(publishVersion<Memory>(latest, owner, receipt))
  }
  if (routed.includes(target)) return target
  const version = seen.versions?.get(target)
  if (version) return awaitActive<Memory>(version) ?? target
  const message = `Function ${latest.FunctionName} has no version ${target}. Pin one from status.history, or leave version out.`
  return stall('VersionNotFound', message)
}
