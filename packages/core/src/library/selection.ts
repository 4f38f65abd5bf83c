import { createEnvironment } from '../controller/environment.ts'
import type { Managed } from '../controller/managed.ts'
import { essentialTo, variablesBehind } from '../controller/spec/lenient.ts'
import { Index } from '../controller/store/multi-index.ts'
import { dependenciesOf } from '../controller/store/relations.ts'
import { InvalidInput } from '../invalid-input.ts'
import { kindNamed } from '../kinds/index.ts'
import { mayBeSecret } from '../model/common-spec.ts'
import { INSPECT, type Mode } from '../model/mode.ts'
import { keyOf, type ObjectRef } from '../model/object.ts'
import { namesIn } from '../model/substitute.ts'
import { literalsOf } from '../model/wiring.ts'
import { type Input, labelOf, type Manifest } from './objects.ts'
import type { Options } from './options.ts'
import { prepare } from './prepare.ts'
import { lookAt } from './run-once.ts'

export interface Selection {
  /** Which of the objects are meant, each as `EcsService/web` or with its namespace. By default, all. */
  only?: readonly (string | ObjectRef)[]
}

/**
 * The objects that a run is for, and its environment. Those that they depend on are looked at first, with no write,
 * so that the environment has their states and outputs.
 */
export async function select(input: Input, options: Options & Selection, mode: Mode, needed = neededBy) {
  const { host, objects: all } = await prepare(input, options, { lenient: mode.lenient })
  const objects = options.only ? chosen(all, options.only) : all
  const others = needed(objects, all)
  const { seen = [] } = others.length > 0 ? await lookAt(others, host, options, INSPECT) : {}
  const env = createEnvironment(options, host, mode)
  for (const other of seen) env.store.set(other)
  return { objects, env }
}

/** The variables without which a run that releases nothing could not find the resources, or the secrets to hide. */
export const locatingVariables = (manifests: readonly Manifest[]): string[] =>
  manifests.flatMap((manifest) => {
    const kind = kindNamed(manifest.kind)
    if (!kind || !('spec' in manifest)) return []
    const secrets = literalsOf(manifest.spec).declared.filter(mayBeSecret)
    return [...variablesBehind(essentialTo(kind), manifest.spec), ...namesIn(secrets)]
  })

function chosen(objects: Managed[], names: NonNullable<Selection['only']>): Managed[] {
  const index = new Index<Managed>()
  for (const object of objects) index.add(object, [keyOf(object), labelOf(object).toLowerCase()])
  const named = names.flatMap((name) => {
    const found = index.get(typeof name === 'string' ? name.toLowerCase() : keyOf(name))
    if (found.length > 0) return found
    const label = typeof name === 'string' ? name : labelOf(name)
    throw new InvalidInput([`There is no ${label} among the objects: ${objects.map(labelOf).join(', ')}.`])
  })
  return [...new Set(named)]
}

/** All that these objects depend on, at any depth, without themselves. */
export function neededBy(objects: Managed[], all: Managed[]): Managed[] {
  const byKey = new Map(all.map((each) => [keyOf(each), each]))
  const reached = new Set(objects)
  for (const object of reached) {
    for (const ref of dependenciesOf(object)) reached.add(byKey.get(keyOf(ref)) ?? object)
  }
  return [...reached].slice(objects.length)
}
