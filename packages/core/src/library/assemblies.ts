import { basename, dirname, resolve } from 'node:path'
import type { Environment } from '../controller/environment.ts'
import type { Managed } from '../controller/managed.ts'
import { Secrets } from '../controller/secrets/secrets.ts'
import { resolve as resolveObject } from '../controller/spec/resolve.ts'
import { dependenciesOf as objectsNeededBy } from '../controller/store/relations.ts'
import { Store } from '../controller/store/store.ts'
import { hex } from '../hash.ts'
import { InvalidInput } from '../invalid-input.ts'
import {
  type Artifact,
  type Assembly,
  dependenciesOf,
  isAssembly,
  readAssembly,
  stackIn,
} from '../kinds/stack/assembly/assembly.ts'
import { findStack } from '../kinds/stack/assembly/complete.ts'
import { contentsOf } from '../kinds/stack/assembly/contents.ts'
import type { Spec } from '../kinds/stack/spec.ts'
import { firstFew, suggest } from '../model/format.ts'
import { Halt } from '../model/halt.ts'
import { API_VERSION, GROUP, keyOf } from '../model/object.ts'
import { escapeText, namesIn } from '../model/substitute.ts'
import { type CheckOptions, checkManifest, withLiterals, withVars } from './check.ts'
import { kindOf, type Manifest, type Resource } from './objects.ts'

// What a run does with cloud assemblies as a whole. `kinds/stack/assembly/` has what concerns one stack.

export interface AssemblyOptions {
  /** Patterns for the stacks of a cloud assembly, such as `Prod/*`. By default, all. */
  stacks?: readonly string[]
  /** Only the stacks that match, and not those that they depend on. */
  exclusively?: boolean
  /** Take over those of a cloud assembly's stacks that exist and have no owner. */
  adopt?: boolean
}

type Stack = Resource<'Stack'>

/** On a Stack that no manifest spells out. */
export const IMPLIED = `${GROUP}/implied`
/** Its value where the stack came in only because a chosen one depends on it. */
const AS_DEPENDENCY = 'dependency'

/** The folders of the cloud assemblies that these paths name, or whose manifests they name, and the other paths. */
export async function sortOut(paths: string[]): Promise<{ assemblies: string[]; files: string[] }> {
  const sorted = { assemblies: [] as string[], files: [] as string[] }
  for (const path of paths) {
    const folder = basename(path) === 'manifest.json' ? dirname(path) : path
    if (path !== '-' && (await isAssembly(folder))) sorted.assemblies.push(resolve(folder))
    else sorted.files.push(path)
  }
  return sorted
}

/** It is part of the owner's name, so it depends on nothing but the stack's own path. Never change it. */
function objectNameOf({ hierarchicalId: id }: Artifact): string {
  const name = id.toLowerCase().replaceAll('/', '.')
  if (/^[a-z0-9]([-a-z0-9.]{0,200}[a-z0-9])?$/.test(name)) return name
  return [...name.slice(0, 200).split(/[^a-z0-9]+/), hex(id, 6)].filter(Boolean).join('-')
}

/**
 * The Stacks that cloud assemblies are short for, but for those that `declared` spells out, and those of `declared`
 * whose stacks were not chosen. Throws `InvalidInput`.
 */
export async function stacksOf(
  folders: string[],
  declared: readonly Manifest[],
  options: AssemblyOptions & CheckOptions,
): Promise<{ implied: Stack[]; unchosen: Manifest[] }> {
  const { stacks: patterns = [], adopt, exclusively } = options
  if (folders.length === 0) {
    if (patterns.length === 0 && !adopt && !exclusively) return { implied: [], unchosen: [] }
    throw new InvalidInput([
      '--stack, --exclusively and --adopt are for a cloud assembly, such as -f cdk.out.',
    ])
  }
  const assemblies = await Promise.all([...new Set(folders)].map(readAssembly)).catch(asInvalidInput)
  const matching = await matcher(patterns, assemblies)
  const spelt = await locate(declared, options)
  const chosen = assemblies.flatMap((assembly) =>
    choose(assembly, assembly.stacks.filter(matching), options).map((stack) => ({ assembly, stack })),
  )
  const notIn = (others: { stack: Artifact }[]) => (one: { stack: Artifact }) =>
    !others.some(({ stack }) => stack === one.stack)
  return {
    implied: chosen.filter(notIn(spelt)).map(({ assembly, stack }) => ({
      apiVersion: API_VERSION,
      kind: 'Stack' as const,
      metadata: {
        name: objectNameOf(stack),
        annotations: { [IMPLIED]: matching(stack) ? 'true' : AS_DEPENDENCY },
      },
      spec: {
        cloudAssembly: { path: escapeText(assembly.path), stack: escapeText(stack.hierarchicalId) },
        ...(adopt && { adopt }),
      },
    })),
    unchosen: spelt
      .filter(({ assembly }) => assemblies.includes(assembly))
      .filter(notIn(chosen))
      .map(({ manifest }) => manifest),
  }
}

function asInvalidInput(error: unknown): never {
  throw error instanceof Halt ? new InvalidInput([error.message]) : error
}

async function matcher(
  patterns: readonly string[],
  assemblies: Assembly[],
): Promise<(stack: Artifact) => boolean> {
  if (patterns.length === 0) return () => true
  const { default: picomatch } = await import('picomatch')
  const matches = (name: string, pattern: string) =>
    name === pattern || (pattern !== '' && picomatch.isMatch(name, pattern))
  const names = assemblies.flatMap(({ stacks }) => stacks.map((each) => each.hierarchicalId))
  const problems = patterns
    .filter((pattern) => !names.some((name) => matches(name, pattern)))
    .map((each) => `No stack matches ${each}.${suggest(each, names) || ` There are ${firstFew(names, 10)}.`}`)
  if (problems.length > 0) throw new InvalidInput(problems)
  return ({ hierarchicalId }) => patterns.some((pattern) => matches(hierarchicalId, pattern))
}

/** All that these stacks depend on, at any depth, and themselves. */
function withDependencies(assembly: Assembly, stacks: Artifact[]): Set<Artifact> {
  const reached = new Set(stacks)
  for (const stack of reached) for (const each of dependenciesOf(assembly, stack)) reached.add(each)
  return reached
}

function choose(
  assembly: Assembly,
  matched: Artifact[],
  options: AssemblyOptions & CheckOptions,
): Artifact[] {
  if (!options.stacks?.length && !options.lenient) refusePipeline(assembly)
  if (options.exclusively) return matched
  if (!options.deleting) {
    const chosen = withDependencies(assembly, matched)
    return assembly.stacks.filter((each) => chosen.has(each))
  }
  // Nothing is deleted that was not named.
  const dependants = assembly.stacks.filter(
    (each) => !matched.includes(each) && matched.some((one) => withDependencies(assembly, [each]).has(one)),
  )
  if (dependants.length === 0) return matched
  const names = dependants.map((each) => each.hierarchicalId)
  throw new InvalidInput([
    `What is to be deleted is needed by ${firstFew(names, 10)}. Add each with --stack, or pass --exclusively.`,
  ])
}

/** In such an app, the stages are the pipeline's to release, one after another and with its approvals. */
function refusePipeline({ path, stacks }: Assembly): void {
  const top = stacks.filter(({ assembly }) => assembly.directory === path)
  if (top.length === stacks.length) return
  const hasPipeline = (stack: Artifact) => {
    try {
      return contentsOf(stack).template.includes('"AWS::CodePipeline::Pipeline"')
    } catch (error) {
      return asInvalidInput(error)
    }
  }
  const { hierarchicalId: name } = top.find(hasPipeline) ?? {}
  if (!name) return
  throw new InvalidInput([
    `${path} has stages, and in ${name} a pipeline that may release them. Say which stacks are meant: --stack ${name}, or --stack '**' for all.`,
  ])
}

/** What a Stack says of its assembly, unless a variable that is read later is part of that. */
function referenceOf(manifest: Manifest, { vars }: CheckOptions) {
  if (manifest?.kind !== 'Stack' || !manifest.spec?.cloudAssembly) return undefined
  const { cloudAssembly, region } = withLiterals(kindOf(manifest), withVars(manifest.spec, vars))
    .replaced as Spec
  if (typeof cloudAssembly?.path !== 'string' || namesIn(cloudAssembly).length > 0) return undefined
  return { cloudAssembly, region: namesIn(region).length > 0 ? undefined : region }
}

/** Each manifest's stack. One that cannot be found is left for `checkAssemblies` to explain. */
async function locate(manifests: readonly Manifest[], options: CheckOptions) {
  const found = manifests.map(async (manifest) => {
    const { cloudAssembly } = referenceOf(manifest, options) ?? {}
    if (!cloudAssembly || checkManifest(manifest, options).length > 0) return []
    const assembly = await readAssembly(cloudAssembly.path)
    return [{ manifest: manifest as Stack, assembly, stack: stackIn(assembly, cloudAssembly.stack) }]
  })
  return (await Promise.allSettled(found)).flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
}

/** The manifests, with each Stack depending on those that its assembly puts before it. */
export async function inAssemblyOrder(
  given: readonly Manifest[],
  options: CheckOptions,
): Promise<Manifest[]> {
  // What was read for a release may be passed to a deletion, which takes no stack that was not named.
  const manifests = given.filter(
    (each) => !options.deleting || each?.metadata?.annotations?.[IMPLIED] !== AS_DEPENDENCY,
  )
  const located = await locate(manifests, options)
  const ordered = new Map<Manifest, Stack>()
  for (const { manifest, assembly, stack } of located) {
    const { metadata, spec } = manifest
    // One assembly may be declared for several accounts or regions.
    const peers = located.filter(
      ({ manifest: other }) =>
        other.metadata.namespace === metadata.namespace &&
        (['region', 'account'] as const).every(
          (field) => !spec[field] || !other.spec[field] || spec[field] === other.spec[field],
        ),
    )
    const earlier = new Set(dependenciesOf(assembly, stack))
    for (const each of earlier) {
      const absent = !peers.some((peer) => peer.stack === each)
      for (const further of absent ? dependenciesOf(assembly, each) : []) earlier.add(further)
    }
    const { dependsOn = [] } = spec
    const more = peers
      .filter((peer) => earlier.has(peer.stack))
      .map((peer) => ({ kind: 'Stack', name: peer.manifest.metadata.name }))
      .filter(({ kind, name }) => !dependsOn.some((each) => each.kind === kind && each.name === name))
    // A Stack is retained lest a lost manifest delete it. One that has no manifest is deleted only when asked.
    const policy = options.deleting &&
      metadata.annotations?.[IMPLIED] && { deletionPolicy: 'Delete' as const }
    const order = more.length > 0 && { dependsOn: [...dependsOn, ...more] }
    if (policy || order) ordered.set(manifest, { ...manifest, spec: { ...policy, ...spec, ...order } })
  }
  return manifests.map((each) => ordered.get(each) ?? each)
}

/** What is wrong with the assemblies that Stacks name, as far as that can be known without AWS. */
export async function checkAssemblies(
  manifests: readonly Manifest[],
  options: CheckOptions,
): Promise<string[]> {
  const named = new Map<string, string[]>()
  for (const manifest of manifests) {
    const reference = referenceOf(manifest, options)
    await (reference && findStack(reference, !options.deleting))?.catch((error) => {
      if (!(error instanceof Halt)) throw error
      named.set(error.message, [...(named.get(error.message) ?? []), `Stack/${manifest.metadata.name}`])
    })
  }
  return [...named].map(([problem, labels]) => `${firstFew(labels)}: ${problem}`)
}

/** An app is released whole, so no stack starts while another's account or region is not bootstrapped. */
export async function checkBootstraps(
  objects: Managed[],
  env: Environment,
  signal?: AbortSignal,
): Promise<void> {
  const store = new Store()
  for (const object of objects) if (object.spec.cloudAssembly) store.set(object)
  // What waits for any other object is left out, because that may be the bootstrap stack itself.
  const waiting = new Set(
    [...store.all()].filter((each) => objectsNeededBy(each).some((ref) => !store.get(keyOf(ref)))),
  )
  for (const each of waiting) for (const dependant of store.dependantsOf(each)) waiting.add(dependant)
  const checked = [...store.all()].filter((each) => !each.spec.suspend && !waiting.has(each))
  // Any other trouble is the object's own, and its reconcile reports it.
  const results = await Promise.allSettled(
    checked.map((each) => resolveObject(each, kindOf(each), env, new Secrets())),
  )
  const problems = results.flatMap((each) => {
    const error = each.status === 'rejected' && each.reason
    return error instanceof Halt && error.decision.reason === 'NotBootstrapped' ? error.message : []
  })
  if (problems.length === 0 && !signal?.aborted) return
  await env.connections.close()
  signal?.throwIfAborted()
  throw new InvalidInput([...new Set(problems)])
}
