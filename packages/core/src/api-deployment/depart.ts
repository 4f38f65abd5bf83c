import type { Decision } from '../engine/decision.ts'
import { act, ready } from '../engine/decision.ts'
import type { Deciding } from '../engine/kind.ts'
import type { Seen } from './observe.ts'
import { borrowedBy, prunable } from './prune.ts'
import type { Memory } from './records.ts'
import { trialOf } from './records.ts'
import type { Spec } from './spec.ts'
import { deleteDeployment, deleteStage, removeCanary } from './writes.ts'

/** Old deployments go first, while the stage's mark still says which ones it held. */
export function decideDeletion(situation: Deciding<Spec, Seen, Memory>): Decision<Memory> {
  const { spec, seen } = situation
  const memory = { borrowed: borrowedBy(situation) }
  const stale = prunable(situation, true)
  if (stale) return act(deleteDeployment(spec, stale), { memory })
  if (seen.stage) return act(deleteStage(spec), { memory })
  return ready(`Stage ${spec.stage} of API ${spec.apiId} is gone.`)
}

/** Nobody would watch the alarms of a canary that was left behind, and it would block other deployments. */
export function withdrawCanary({ spec, seen: { stage }, mark }: Deciding<Spec, Seen, Memory>) {
  const id = trialOf(mark)?.id
  return id && stage?.canary?.deploymentId === id ? act(removeCanary(spec, stage, id)) : undefined
}
