import { createEnvironment } from '../controller/environment.ts'
import { dependenciesOf } from '../controller/store/relations.ts'
import { LOOK_UP, type Mode, ONE_SHOT, PLAN, PREVIEW } from '../model/mode.ts'
import { checkBootstraps } from './assemblies.ts'
import type { Input } from './objects.ts'
import type { Options } from './options.ts'
import { prepare } from './prepare.ts'
import { lookAt, type Result, runOnce } from './run-once.ts'

export interface PlanOptions extends Options {
  /** Adds CloudFormation's own preview of each Stack, for which a change set is made and deleted. */
  preview?: boolean
}

/** What would change. Reads only, unless `preview` is set. */
export async function plan(
  input: Input,
  options: PlanOptions = {},
): Promise<Result<'unchanged' | 'changes'>> {
  const { host, objects } = await prepare(input, options)
  const env = createEnvironment(options, host, options.preview ? PREVIEW : PLAN)
  const { result, objects: results } = await runOnce(objects, env, options)
  if (result !== 'done') return { result, objects: results }
  const changes = results.some((each) => each.state === 'Reconciling')
  return { result: changes ? 'changes' : 'unchanged', objects: results }
}

/** Converges, and resolves once everything is serving or can go no further. */
export async function apply(input: Input, options: Options = {}): Promise<Result<'done'>> {
  const { host, objects } = await prepare(input, options)
  const env = createEnvironment(options, host, ONE_SHOT)
  await checkBootstraps(objects, env, options.signal)
  return runOnce(objects, env, options)
}

/** Deletes or retains each object's resource, as its policy says, dependants first. */
export const remove = (input: Input, options: Options = {}): Promise<Result<'done'>> =>
  finalizeAll(input, options, ONE_SHOT)

/** What `remove` would delete, which has the reason `ToDelete`, and what it would leave. Reads only. */
export const planRemoval = (input: Input, options: Options = {}): Promise<Result<'done'>> =>
  finalizeAll(input, options, PLAN)

async function finalizeAll(input: Input, options: Options, mode: Mode): Promise<Result<'done'>> {
  const { host, objects } = await prepare(input, options, { deleting: true })
  // With no status to go by, the outputs that other objects refer to must be read first.
  const wired = objects.some(
    ({ namespace, spec: { vars } }) => dependenciesOf({ namespace, spec: { vars } }).length > 0,
  )
  const read = wired ? await lookAt(objects, host, options, LOOK_UP) : undefined
  if (read?.result === 'error' || read?.result === 'timeout') return withoutOutputs(read)
  const finalizing = objects.map((object, index) => ({
    ...object,
    deleting: true,
    status: { observedGeneration: -1, outputs: read?.objects[index]?.outputs },
  }))
  return withoutOutputs(await runOnce(finalizing, createEnvironment(options, host, mode), options))
}

const withoutOutputs = ({ result, objects }: Result<'done'>): Result<'done'> => ({
  result,
  objects: objects.map((each) => ({ ...each, outputs: {} })),
})
