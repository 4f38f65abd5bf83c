import * as z from 'zod'
import type { Aws } from '../../aws/aws.ts'
import type { Connections } from '../../aws/connections.ts'
import { held } from '../../clock.ts'
import { isRecord, nonEmpty, omitting, valueAt } from '../../data.ts'
import { hash, same } from '../../hash.ts'
import { type CommonSpec, commonFields, type Variable } from '../../model/common-spec.ts'
import type { Freeze } from '../../model/freeze.ts'
import { Halt } from '../../model/halt.ts'
import type { Kind } from '../../model/kind.ts'
import { type Memo, memoOf } from '../../model/memo.ts'
import type { Mode } from '../../model/mode.ts'
import { namesIn, substitute } from '../../model/substitute.ts'
import { invalid, parse, validate } from '../../model/validate.ts'
import { varsField, wire, wireWhatCanBe } from '../../model/wiring.ts'
import type { Host } from '../host.ts'
import type { Managed } from '../managed.ts'
import { sealedIn } from '../secrets/sealed.ts'
import type { Secrets } from '../secrets/secrets.ts'
import type { Target } from '../status/memory.ts'
import type { Store } from '../store/store.ts'
import { connect, freezeOf } from './account.ts'
import { isEssential, lenientSchema, namingFields } from './lenient.ts'
import { localPaths, withLocalFiles } from './local-file.ts'
import { isInAws, readVariable } from './variables.ts'

export interface Surroundings {
  installation: string
  host: Host
  store: Store
  connections: Connections
  mode: Mode
}

/** An object made ready to work on: its files read, its variables replaced and its account reached. */
export interface Resolved {
  spec: CommonSpec
  /** Changes with anything in the spec that bears on AWS. */
  digest: string
  aws: Aws
  target: Target
  /** The referenced values that are safe and small enough to remember. */
  vars?: Record<string, string>
  /** The local files that it names, by field. */
  paths?: Record<string, string>
  /** Its AwsAccount's. */
  freeze?: Freeze
}

const LONGEST_REMEMBERED_VALUE = 512
const placement = z.object({ region: commonFields.region, account: commonFields.account })

/** These say how an object is looked after, and bear on nothing in AWS. */
const NOT_IN_DIGEST = [
  'interval',
  'suspend',
  'deletionPolicy',
  'handOverTo',
  'writeOutputsTo',
  'dependsOn',
  'allowDependantsFrom',
  'approval',
  'freeze',
  'vars',
]

/** Variables, files and the account are read each time. The rest is done again only if one of those has changed. */
export async function resolve(
  object: Managed,
  kind: Kind,
  around: Surroundings,
  secrets: Secrets,
  { background = false, lenient = false } = {},
): Promise<Resolved> {
  const memo = memoOf(object.spec)
  const hold = <T>(reading: Promise<T>) => held(around.connections.clock, reading)
  const releasing = !object.deleting && !lenient
  const { spec: wired, problems: unwired } = memo.of('wire', [object.spec, releasing], () =>
    (releasing ? wire : wireWhatCanBe)(object.spec),
  )
  if (unwired.length > 0 && !lenient) throw invalid(unwired)
  const declared = memo.of('vars', [wired.vars], () => parse(varsField, { vars: wired.vars }).vars ?? [])
  const variables = await readVariables(object, wired, declared, around, secrets, { background, releasing })
  const whole = lenient ? wired : await withLocalFiles(wired, kind, around.host, variables, hold)
  const { replaced, parsed } = fillAndValidate(object, kind, whole, variables, secrets, lenient)

  const { region = parsed.region, account } = kind.place?.(parsed) ?? {}
  const reach = (where = region) => connect(object, parsed, where, around)
  const completed = await kind.complete?.(parsed, { connect: reach, releasing, io: hold })
  const { spec, aws } = completed ?? { spec: parsed, aws: await reach() }
  if (account && account !== aws.account) {
    const message = `The ARN in the spec names account ${account}, but the credentials belong to ${aws.account}. Set account to an AwsAccount for it.`
    throw Halt.stall('AccountMismatch', message)
  }
  const fields = Object.fromEntries(
    kind.identity.map((field) => [field, replaced[field] ?? valueAt(completed?.spec, [field])]),
  )
  const target = { account: aws.account, region: aws.region, resource: kind.describe(spec), fields }
  const bearing = () => omitting(replaced, NOT_IN_DIGEST)
  const digest = completed
    ? hash([bearing(), omitting(spec, Object.keys(commonFields))])
    : memo.of('digest', [replaced], () => hash(bearing()))
  const paths = around.host.localFiles ? localPaths(wired, kind, variables) : undefined
  return { spec, digest, aws, target, vars: variables.vars, paths, freeze: await freezeOf(spec, around.host) }
}

/** The spec with its variables replaced, and what the kind's schema makes of that. Throws `Halt`. */
function fillAndValidate(
  object: Managed,
  kind: Kind,
  whole: Managed['spec'],
  variables: Awaited<ReturnType<typeof readVariables>>,
  secrets: Secrets,
  lenient: boolean,
) {
  const memo = memoOf(object.spec)
  const { values, isSecret, unread } = variables
  const read = [...values].map(([name, value]) => [name, value, isSecret(name)])
  const { written, filled, problems } = memo.of('fill', [whole, read], () => {
    const written = kind.withoutOverridden?.(whole) ?? whole
    const { replaced, problems } = substitute(kind.schema, written, variables)
    // Most specs have no variable, and need not be kept twice.
    return { written, filled: same(replaced, written) ? written : replaced, problems }
  })
  // A deletion sends none of the text, so nothing in it can be misread.
  const grave = problems.filter((each) => !object.deleting && (!lenient || isEssential(kind, each)))
  if (grave.length > 0) throw invalid(grave)

  // Deletion goes to the resource that was made, whatever the variables say by now.
  const recorded = object.deleting ? object.status?.memory?.target : undefined
  const replaced = recorded ? { ...filled, ...secrets.unseal(recorded.fields) } : filled
  secrets.trace(
    replaced,
    kind,
    (disguise) => substitute(kind.schema, written, { ...variables, disguise }).replaced,
  )
  const essential = unread.size > 0 ? [...namingFields(kind), 'deletionPolicy'] : []
  const needed = essential.flatMap((field) => [...namesIn(replaced[field]), ...sealedIn(replaced[field])])
  const lacking = needed.map((name) => unread.get(name)).find(Boolean)
  if (lacking) throw lacking

  const { value: parsed, problems: wrong } = lenient
    ? validate(lenientSchema(kind), replaced)
    : validateSpec(kind, unread.size > 0 ? withoutUnread(kind, replaced, unread) : replaced, memo)
  // `explain` is made anew, because in the memo it would keep this whole reconcile alive.
  if (wrong) throw invalid(wrong.map(substitute(kind.schema, written, variables).explain))
  return { replaced, parsed }
}

/** Validates a spec whose variables have been replaced, unless that very spec was the last that this memo saw. */
export const validateSpec = (kind: Kind, spec: Managed['spec'], memo: Memo) =>
  memo.of('validate', [kind.name, spec], () => validate(kind.schema, spec))

/** A deletion does without the fields that are invalid only because their variable's source has gone. */
function withoutUnread(kind: Kind, given: Managed['spec'], unread: Map<string, Halt>): Managed['spec'] {
  const spec = structuredClone(given)
  // From the end, so that a list's earlier items keep their places.
  for (const { path } of (validate(kind.schema, given).problems ?? []).toReversed()) {
    const value = valueAt(given, path)
    const parent = valueAt(spec, path.slice(0, -1))
    const lost = typeof value === 'string' && namesIn(value).some((name) => unread.has(name))
    if (lost && isRecord(parent)) delete parent[path.at(-1) as string]
    const [index] = path.slice(-1) as [number]
    if (lost && Array.isArray(parent) && parent[index] === value) parent.splice(index, 1)
  }
  return validate(kind.schema, spec).problems ? given : spec
}

/** A run that releases nothing does without those that cannot be read, and is told why in `unread`. */
async function readVariables(
  object: Managed,
  written: Managed['spec'],
  declared: Variable[],
  around: Surroundings,
  secrets: Secrets,
  { background, releasing }: { background: boolean; releasing: boolean },
) {
  const values = new Map<string, string>()
  const unread = new Map<string, Halt>()
  const vars: Record<string, string> = {}
  const sources = {
    ...around,
    namespace: object.namespace,
    async connect(region?: string) {
      const { replaced } = substitute(
        placement,
        { region: written.region, account: written.account },
        { values, declared },
      )
      const place = parse(placement, replaced)
      return (await connect(object, place, region ?? place.region, around)).for({ background })
    },
  }
  async function read(variable: Variable) {
    const { name, valueFrom } = variable
    const { value, salt } = await readVariable(variable, sources).catch((error) => {
      if (releasing || !(error instanceof Halt)) throw error
      unread.set(name, error)
      return { value: object.status?.memory?.vars?.[name], salt: undefined }
    })
    if (value === undefined) return
    values.set(name, value)
    if (salt !== undefined) secrets.add(name, value, salt)
    else if (valueFrom && value.length <= LONGEST_REMEMBERED_VALUE) vars[name] = value
  }
  for (const variable of declared.filter((each) => !isInAws(each))) await read(variable)
  // Together, so that they share calls. The first to fail is the same at every reconcile, and so is the status.
  const results = await Promise.allSettled(declared.filter(isInAws).map(read))
  for (const result of results) if (result.status === 'rejected') throw result.reason
  const isSecret = (name: string) => secrets.values.has(name)
  return { declared, values, isSecret, unread, vars: nonEmpty(vars) }
}

export const describeTarget = ({ resource, account, region }: Target): string =>
  `${resource} in ${account}/${region}`
