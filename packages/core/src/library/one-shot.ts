import { dependenciesOf } from '../engine/catalog.ts'
import type { Change } from '../engine/decision.ts'
import { createEnvironment, type EngineOptions, type Environment } from '../engine/environment.ts'
import { Loop } from '../engine/loop.ts'
import { keyOf, type Managed, type ObjectRef, refOf } from '../engine/object.ts'
import type { HistoryEntry, Report } from '../engine/status.ts'
import type { Outcome } from '../engine/step.ts'
import { kinds } from '../kinds.ts'
import { type InputOptions, LocalHost } from './local-host.ts'
import type { Manifest } from './objects.ts'

export interface Options extends EngineOptions, InputOptions {
  /** Stops the work. A one-shot call then rejects with the signal's reason. */
  signal?: AbortSignal
  /** Milliseconds after which a one-shot call returns with `timeout`. What AWS has started goes on. */
  timeout?: number
}

export interface ObjectResult extends ObjectRef, Report {
  outputs: Record<string, string>
  /** The releases of this run. */
  history: HistoryEntry[]
  /** What still differs. */
  changes: Change[]
  /** In a plan: the first write that `apply` would make. */
  next?: string
}

export interface Result<Verdict> {
  /** The worst that happened to any object. */
  result: Verdict | 'stalled' | 'timeout' | 'error'
  objects: ObjectResult[]
}

type Input = Manifest | readonly Manifest[]

export interface PlanOptions extends Options {
  /** Adds CloudFormation's own preview of each Stack, for which a change set is made and deleted. */
  preview?: boolean
}

/** What would change. Reads only, unless `preview` is set. */
export async function plan(
  input: Input,
  options: PlanOptions = {},
): Promise<Result<'unchanged' | 'changes'>> {
  const { host, objects } = prepare(input, options)
  const { result, objects: results } = await runOnce(
    objects,
    { ...createEnvironment(options, host, 'plan'), preview: options.preview },
    options,
  )
  const changes = results.some((each) => each.state === 'Reconciling')
  return { result: result === 'done' ? (changes ? 'changes' : 'unchanged') : result, objects: results }
}

/** Converges, and resolves once everything is serving or can go no further. */
export async function apply(input: Input, options: Options = {}): Promise<Result<'done'>> {
  const { host, objects } = prepare(input, options)
  return runOnce(objects, createEnvironment(options, host, 'once'), options)
}

/** Deletes or retains each object's resource, as its policy says, dependants first. */
export async function remove(input: Input, options: Options = {}): Promise<Result<'done'>> {
  const { host, objects } = prepare(input, options)
  // With no status to go by, the outputs that other objects refer to must be read first.
  const wired = objects.some((object) => JSON.stringify(object.spec.vars ?? []).includes('"outputRef"'))
  const silent = { ...options, onEvent: undefined, logger: undefined }
  const copies = objects.map((object) => ({ ...object }))
  const read = wired
    ? await runOnce(copies, { ...createEnvironment(silent, host, 'plan'), unseen: true }, options)
    : undefined
  if (read?.result === 'error' || read?.result === 'timeout')
    return withoutOutputs({ ...read, result: read.result })
  const departing = objects.map((object, index) => ({
    ...object,
    deleting: true,
    status: { observedGeneration: -1, outputs: read?.objects[index]?.outputs },
  }))
  return withoutOutputs(await runOnce(departing, createEnvironment(options, host, 'once'), options))
}

const withoutOutputs = ({ result, objects }: Result<'done'>): Result<'done'> => ({
  result,
  objects: objects.map((each) => ({ ...each, outputs: {} })),
})

function prepare(input: Input, options: Options) {
  options.signal?.throwIfAborted()
  const host = new LocalHost(options)
  return { host, objects: host.take([input].flat()) }
}

/** Starts each object when those that must go before it have finished. */
async function runOnce(
  objects: Managed[],
  env: Environment,
  { signal, timeout }: Options,
): Promise<Result<'done'>> {
  const outcomes = new Map<string, Outcome>()
  const unfinished = new Set(objects.map(keyOf))
  const unstarted = new Set(objects)
  let finish: (timedOut: boolean) => void = () => {}
  const finished = new Promise<boolean>((resolve) => {
    finish = resolve
  })

  const start = () => {
    for (const object of unstarted) {
      const earlier = object.deleting ? env.catalog.dependantsOf(object) : dependenciesOf(object)
      if (earlier.some((each) => unfinished.has(keyOf(each))) && !env.catalog.cycleThrough(object)) continue
      unstarted.delete(object)
      loop.wake(object)
    }
    if (unfinished.size === 0) finish(false)
  }
  const loop = new Loop(env, kinds, (object, outcome) => {
    outcomes.set(keyOf(object), outcome)
    if (!outcome.final) return
    unfinished.delete(keyOf(object))
    start()
  })
  const abort = () => finish(false)
  signal?.addEventListener('abort', abort)
  const cancelTimeout = timeout === undefined ? undefined : env.clock.after(timeout, () => finish(true))
  for (const object of objects) env.catalog.set(object)
  start()

  const timedOut = await finished
  const results = objects.map((object) => resultOf(object, outcomes.get(keyOf(object))))
  const error = [...outcomes.values()].some((outcome) => outcome.error)
  signal?.removeEventListener('abort', abort)
  cancelTimeout?.()
  await loop.stop()
  signal?.throwIfAborted()

  if (error) return { result: 'error', objects: results }
  if (results.some((each) => each.state === 'Stalled')) return { result: 'stalled', objects: results }
  return { result: timedOut ? 'timeout' : 'done', objects: results }
}

const NOT_STARTED: Report = {
  state: 'Reconciling',
  reason: 'Pending',
  message: 'It has not been looked at yet.',
}

function resultOf(object: Managed, outcome: Outcome | undefined): ObjectResult {
  const { state, reason, message } = outcome ?? NOT_STARTED
  const { outputs = {}, history = [] } = outcome?.status ?? {}
  return {
    ...refOf(object),
    state,
    reason,
    message,
    outputs,
    history,
    changes: outcome?.changes ?? [],
    next: outcome?.next,
  }
}
