import { act, type Decision, endRelease, ready, stall, wait, withFindings } from '../engine/decision.ts'
import { trackQuiet } from '../engine/quiet.ts'
import { suggest, summarise } from '../engine/words.ts'
import { canaryPhase } from './canary.ts'
import { choose } from './choose.ts'
import { packOutline } from './definition.ts'
import { contentChanges, editsSince, releaseOf } from './explain.ts'
import { borrowedBy, prunable } from './prune.ts'
import { type Choice, choiceOf, type Memory, trialOf, withChoice } from './records.ts'
import { compareSettings, type SettingsDifference } from './settings.ts'
import { type Given, isChoice, type Situation } from './situation.ts'
import { createStage, deleteDeployment, tagStage, updateStage } from './writes.ts'

export function decide(given: Given): Decision<Memory> {
  const { spec, seen, memory, mark, now } = given
  const { definition } = seen
  if (definition?.protocol !== spec.protocol) {
    const found = definition
      ? `API ${spec.apiId} is ${definition.protocol}`
      : `There is no ${spec.protocol} API ${spec.apiId}`
    return stall('ApiNotFound', `${found}. Check apiId, protocol, region and account.`)
  }
  const quiet = trackQuiet(memory.quiet, definition.fingerprint, now)
  const situation = { ...given, definition, quiet }
  const settings = compareSettings(spec, seen.stage, mark)
  const chosen = obstacle(situation) ?? choose(situation)
  const changes = [...contentChanges(situation, chosen), ...settings.stage, ...settings.tags]

  const candidate = memory.candidate?.fingerprint === definition.fingerprint ? memory.candidate : undefined
  // What no release changes is known to a plan, and to the one-shot deletion that takes its outputs from one.
  const outputs = given.planning ? addressOf(given) : undefined
  const found = {
    changes,
    outputs,
    rejected: null,
    memory: { quiet, candidate, borrowed: borrowedBy(given) },
  }
  const canary = canaryPhase(situation, chosen, settings)
  if (canary) return withFindings(found, canary)
  if (isChoice(chosen)) return withFindings(found, serve(situation, chosen, settings))
  const release = chosen.type === 'act' ? releaseOf(situation, chosen) : memory.release
  return withFindings({ ...found, memory: { ...found.memory, release } }, chosen)
}

/** What somebody else must put right first. */
function obstacle({ spec, seen: { stage }, mark, definition }: Situation): Decision<Memory> | undefined {
  if (stage?.autoDeploy) {
    return stall(
      'AutoDeployEnabled',
      `AWS deploys stage ${spec.stage} itself. Turn its autoDeploy off to hand it over.`,
    )
  }
  if (stage?.canary && !(stage.canary.deploymentId && stage.canary.deploymentId === trialOf(mark)?.id)) {
    return stall(
      'ForeignCanary',
      `Stage ${spec.stage} has a canary that is not ours. Promote it and remove it.`,
    )
  }
  // A held stage may rightly have settings for a route that the definition has lost.
  const follows = spec.release === 'OnChange' && !spec.deploymentId && !spec.fromStage
  const unknown = Object.keys(spec.routeSettings ?? {}).find((route) => !definition.routes.includes(route))
  if (!unknown || (!follows && stage?.overrides[unknown])) return undefined
  const hint = suggest(unknown, definition.routes) || ' Add the route, or remove its settings.'
  return stall(
    'UnknownRoute',
    `routeSettings names ${unknown}, which API ${spec.apiId} does not have.${hint}`,
  )
}

/** Records the choice on the stage, then points the stage at it. */
function serve(situation: Situation, choice: Choice, settings: SettingsDifference): Decision<Memory> {
  const { spec, seen, memory, mark, now } = situation
  const { stage } = seen
  const marked = withChoice({ ...mark, declared: settings.declared }, choice)
  const repoint = stage?.deploymentId !== choice.id
  const isNew = choiceOf(mark)?.id !== choice.id
  const release = repoint && isNew ? releaseOf(situation, choice) : memory.release
  const repointing = release && { ...release, repointedAt: now }
  if (!stage) return act(createStage(spec, choice.id, marked), { memory: { release: repointing } })

  const tagging = tagStage(spec, stage, marked, settings.tags)
  if (tagging) return act(tagging, { memory: { release } })
  if (repoint || settings.stage.length > 0) {
    const update = {
      deploymentId: repoint ? choice.id : undefined,
      changes: settings.stage,
      dropRoutes: settings.dropRoutes,
    }
    // Outside a release, a stage that serves something else was deployed behind our back.
    const drift = repoint && !release ? [{ field: 'deploymentId', to: choice.id }] : []
    const write = updateStage(spec, stage, update, release ? [] : [...drift, ...settings.stage])
    return act(write, { memory: { candidate: undefined, release: repoint ? repointing : release } })
  }
  const spreading = (release?.repointedAt ?? 0) + (spec.propagationDelay ?? 0) - now
  if (spreading > 0) {
    return wait('Propagating', `Waiting for deployment ${choice.id} to propagate.`, spreading, {
      patient: true,
    })
  }
  return serving(situation, choice)
}

function addressOf({ spec: { protocol, apiId, stage }, seen }: Given) {
  const path = stage === '$default' ? '' : `/${stage}`
  return { invokeUrl: `${protocol === 'WEBSOCKET' ? 'wss' : 'https'}://${seen.host}${path}`, apiId, stage }
}

function serving(situation: Situation, choice: Choice): Decision<Memory> {
  const { spec, seen, memory, definition } = situation
  const { fingerprint } = definition
  const current = choice.fingerprint === fingerprint
  const unreleased = current ? [] : editsSince(situation, choice)
  const edits = unreleased ? `has unreleased edits: ${summarise(unreleased)}` : 'may have unreleased edits'
  const stale = prunable(situation)
  const known = memory.served?.fingerprint === fingerprint
  return ready(`Stage ${spec.stage} serves deployment ${choice.id}.${current ? '' : ` The API ${edits}.`}`, {
    reason: current ? 'Serving' : 'UnreleasedEdits',
    outputs: { deploymentId: choice.id, ...addressOf(situation) },
    release: memory.release && endRelease(memory.release, choice.id, 'Succeeded'),
    tidy: stale ? deleteDeployment(spec, stale) : undefined,
    memory: {
      candidate: undefined,
      release: undefined,
      canary: undefined,
      served: current && !known ? { fingerprint, outline: packOutline(definition.outline) } : memory.served,
      pruned: stale ? undefined : seen.state,
    },
  })
}
