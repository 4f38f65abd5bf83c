import type { Managed } from '../controller/managed.ts'
import { accountSpec, refusal } from '../controller/spec/account.ts'
import { isOpenTo } from '../controller/store/relations.ts'
import { Store } from '../controller/store/store.ts'
import { type Path, valueAt } from '../data.ts'
import type { CommonSpec } from '../model/common-spec.ts'
import { suggest } from '../model/format.ts'
import { Halt } from '../model/halt.ts'
import { memoOf } from '../model/memo.ts'
import { keyOf, type ObjectRef } from '../model/object.ts'
import { namesIn } from '../model/substitute.ts'
import { type Problem, validate } from '../model/validate.ts'
import { checkSpec, GIVEN_SECRETS, withLiterals, withVars } from './check.ts'
import type { LocalHost } from './local-host.ts'
import { kindOf, labelOf } from './objects.ts'

/** Judges what valid objects say of one another, and of the accounts, ConfigMaps and Secrets beside them. */
export class References {
  private readonly store = new Store()
  /** The ConfigMaps that a run makes. */
  private readonly written: Set<string>
  private readonly keepers = new Map<string, Managed>()

  /** `declared` has the invalid ones too, which are not missing. Without it, nothing counts as missing. */
  constructor(
    objects: Managed[],
    private readonly host: LocalHost,
    private readonly declared?: ObjectRef[],
  ) {
    for (const object of objects) this.store.set(object)
    this.written = new Set(objects.map((each) => `${each.namespace}/${filled(each).writeOutputsTo ?? ''}`))
  }

  /** Paths start at the spec. Ask once for each object. */
  async problemsOf(object: Managed): Promise<Problem[]> {
    return [
      ...(await this.checkAccount(object)),
      ...this.checkDependencies(object),
      ...(await this.checkValues(object)),
      ...this.checkRivals(object),
    ]
  }

  private missing(path: Path, ref: Omit<ObjectRef, 'namespace'> & { namespace?: string }): Problem[] {
    const { kind, name, namespace } = ref
    const names = this.declared
      ?.filter((each) => each.kind === kind && each.namespace === (namespace ?? each.namespace))
      .map((each) => each.name)
    if (!names || names.includes(name)) return []
    const where = namespace ? ` in namespace ${namespace}` : ''
    return [{ path, message: `there is no ${kind}/${name}${where}.${suggest(name, names)}` }]
  }

  private async checkAccount(object: Managed): Promise<Problem[]> {
    const { account: name } = filled(object)
    if (!name || namesIn(name).length > 0) return []
    const path = ['account']
    const account = validate(accountSpec, await this.host.account(name)).value
    if (!account) return this.missing(path, { kind: 'AwsAccount', name })
    return caught(path, async () => {
      const { namespace } = object
      if (!this.declared && account.namespaceSelector && !(await this.host.namespaceLabels(namespace)))
        return []
      const advice = await refusal(account, namespace, this.host)
      return advice
        ? [{ path, message: `namespace ${namespace} may not use AwsAccount ${name}. ${advice}` }]
        : []
    })
  }

  private checkDependencies(object: Managed): Problem[] {
    const { namespace } = object
    const { dependsOn, vars } = object.spec as Partial<CommonSpec>
    const named = [
      ...(dependsOn ?? []).map((ref, index) => ({
        path: ['dependsOn', index],
        ref: { ...ref, namespace: ref.namespace ?? namespace },
      })),
      ...(vars ?? []).flatMap(({ valueFrom }, index) =>
        valueFrom?.outputRef
          ? { path: ['vars', index, 'valueFrom', 'outputRef'], ref: { ...valueFrom.outputRef, namespace } }
          : [],
      ),
    ]
    const cycle = this.store.cycleThrough(object)
    return named.flatMap(({ path, ref }) => {
      const other = this.store.get(keyOf(ref))
      if (!other) return this.missing(path, ref)
      if (!isOpenTo(other, namespace)) {
        return { path, message: `${keyOf(other)} does not list ${namespace} in its allowDependantsFrom.` }
      }
      if (other !== cycle?.[1]) return []
      return { path, message: `these objects wait for one another: ${cycle.map(labelOf).join(' -> ')}.` }
    })
  }

  /** Each key must be there, and a ConfigMap's value must suit the fields that it fills. */
  private async checkValues(object: Managed): Promise<Problem[]> {
    const { namespace, spec } = object
    const values: Record<string, string> = {}
    const problems: Problem[] = []
    for (const [index, variable] of ((spec as Partial<CommonSpec>).vars ?? []).entries()) {
      const { configMapKeyRef, secretKeyRef } = variable.valueFrom ?? {}
      const { name, key = '' } = configMapKeyRef ?? secretKeyRef ?? {}
      if (!name || name === GIVEN_SECRETS || (configMapKeyRef && this.written.has(`${namespace}/${name}`)))
        continue
      const [kind, field] = configMapKeyRef ? ['ConfigMap', 'configMapKeyRef'] : ['Secret', 'secretKeyRef']
      const path = ['vars', index, 'valueFrom', field]
      const found = await caught(
        path,
        async () => {
          const data = await this.host[configMapKeyRef ? 'configMap' : 'secret'](namespace, name)
          if (!data) return this.missing(path, { kind, namespace, name })
          if (!Object.hasOwn(data, key)) {
            return [
              {
                path: [...path, 'key'],
                message: `${kind}/${name} has no ${key}.${suggest(key, Object.keys(data))}`,
              },
            ]
          }
          if (configMapKeyRef) values[variable.name] = data[key] as string
          return []
        },
        !this.declared,
      )
      problems.push(...found)
    }
    if (Object.keys(values).length === 0) return problems
    return [...problems, ...checkSpec(kindOf(object), withVars(spec, values))]
  }

  /** Of two objects that name one resource, the second would stall, unless one is taking over from the other. */
  private checkRivals(object: Managed): Problem[] {
    const spec = filled(object)
    const { identity } = kindOf(object)
    const resource = [...identity, 'region', 'account'].map((field) => valueAt(spec, [field]) ?? null)
    if (spec.adoptFrom || spec.suspend || namesIn(resource).length > 0) return []
    const key = JSON.stringify([object.kind, resource])
    const first = this.keepers.get(key)
    if (!first) this.keepers.set(key, object)
    return first ? [{ path: identity.slice(-1), message: `${labelOf(first)} names the same resource.` }] : []
  }
}

const filled = (object: Managed) =>
  memoOf(object.spec).of(
    'literals',
    [object.spec],
    () => withLiterals(kindOf(object), object.spec).replaced as Partial<CommonSpec>,
  )

/** The host halts at what it cannot read, such as an encrypted Secret. A cluster may have that in the clear. */
const caught = (path: Path, check: () => Promise<Problem[]>, excused = false): Promise<Problem[]> =>
  check().catch((error) => {
    if (!(error instanceof Halt)) throw error
    return excused ? [] : [{ path, message: error.message }]
  })
