import { isRecord } from '../../data.ts'
import { kindNamed } from '../../kinds/index.ts'
import type { Leader } from '../../model/kind.ts'
import { listsNamespace } from '../../model/namespaces.ts'
import type { ObjectRef } from '../../model/object.ts'
import type { Managed } from '../managed.ts'

const list = (value: unknown) => (Array.isArray(value) ? value : [])

/** What an object's spec names in `dependsOn` and `outputRef`. The spec may be invalid. */
export function dependenciesOf({ spec, namespace }: Pick<Managed, 'spec' | 'namespace'>): ObjectRef[] {
  const outputs = list(spec.vars).map((each) => each?.valueFrom?.outputRef)
  const refs = [
    ...list(spec.dependsOn).filter(isRecord),
    ...outputs.filter(isRecord).map(({ kind, name }) => ({ kind, name, namespace })),
  ]
  return refs.map((ref) => ({
    namespace: String(ref.namespace ?? namespace),
    kind: String(ref.kind),
    name: String(ref.name),
  }))
}

/** Whether a namespace may depend on the object, and so know of it. */
export const isOpenTo = (object: Managed, namespace: string): boolean =>
  object.namespace === namespace || listsNamespace(object.spec.allowDependantsFrom, namespace)

/** An object's identity fields as they resolved, or else as written. */
export const identityOf = ({ spec, status }: Managed) => status?.memory?.target?.fields ?? spec

/** The resources that an object reads, and that other objects may keep. */
export function resourcesReadBy(object: Managed): Leader[] {
  const stacks = list(object.spec.vars).flatMap((each) => each?.valueFrom?.stackOutputRef?.stackName ?? [])
  return [
    ...stacks.map((stackName) => ({ kind: 'Stack', fields: { stackName } })),
    ...(kindNamed(object.kind)?.follows?.({ ...object.spec, ...identityOf(object) }) ?? []),
  ]
}

export const keeps = (object: Managed, { kind, fields }: Leader) =>
  object.kind === kind &&
  Object.entries(fields).every(([name, value]) =>
    [identityOf(object)[name], object.spec[name]].includes(value),
  )
