import type { Environment } from '../controller/environment.ts'
import { assessFailure } from '../controller/failures.ts'
import type { Managed } from '../controller/managed.ts'
import { Secrets } from '../controller/secrets/secrets.ts'
import { namingFields, variablesBehind } from '../controller/spec/lenient.ts'
import { resolve } from '../controller/spec/resolve.ts'
import { historyIn } from '../controller/status/past.ts'
import type { HistoryEntry } from '../controller/status/status.ts'
import { dependenciesOf } from '../controller/store/relations.ts'
import { omitting } from '../data.ts'
import { mayBeSecret, type Variable } from '../model/common-spec.ts'
import { Halt } from '../model/halt.ts'
import { ownerOf } from '../model/marks.ts'
import { INSPECT } from '../model/mode.ts'
import { keyOf, type ObjectRef, refOf } from '../model/object.ts'
import { endsInTime } from './deadline.ts'
import { type Input, kindOf } from './objects.ts'
import type { Options } from './options.ts'
import { neededBy, type Selection, select } from './selection.ts'

export interface ObjectHistory extends ObjectRef {
  /** Where the resource was looked for. Absent if the call did not get as far as AWS. */
  account?: string
  region?: string
  /** Whose the resource is, by its mark. */
  owner?: string
  /** The revisions that have traffic. There are two in mid-release. */
  serving: string[]
  /** The newest first. */
  history: HistoryEntry[]
  /** Set where there is no such resource, or it could not be read. */
  reason?: string
  message?: string
}

export interface HistoryResult {
  /** The worst that happened to any object. A resource that does not exist has an empty history. */
  result: 'done' | 'stalled' | 'timeout' | 'error'
  objects: ObjectHistory[]
}

type Reading = [HistoryResult['result'], Partial<ObjectHistory>]

const TIMED_OUT: Reading = ['timeout', { reason: 'Pending', message: 'AWS has not answered yet.' }]

/** Each object's past releases, from AWS alone. It writes nothing. */
export async function history(input: Input, options: Options & Selection = {}): Promise<HistoryResult> {
  const { objects, env } = await select(input, options, INSPECT, namedBy)
  const arrived = objects.map(() => TIMED_OUT)
  const reads = objects.map(async (object, index) => {
    arrived[index] = await read(object, env)
  })
  await endsInTime(Promise.all(reads), options, env.clock)
  // Closing fails the reads that are still under way.
  const readings = [...arrived]
  await env.connections.close()
  options.signal?.throwIfAborted()

  const results = readings.map(([result]) => result)
  return {
    result: (['error', 'stalled', 'timeout'] as const).find((each) => results.includes(each)) ?? 'done',
    objects: objects.map((object, index) => ({
      ...refOf(object),
      serving: [],
      history: [],
      ...readings[index]?.[1],
    })),
  }
}

/** The object, with nothing to read but the variables that name its resource, and the secrets to keep out. */
function bare(object: Managed): Managed {
  const kind = kindOf(object)
  const naming = variablesBehind(namingFields(kind), object.spec)
  const isRead = (each?: Variable) => !each?.valueFrom || naming.includes(each.name) || mayBeSecret(each)
  const vars = Array.isArray(object.spec.vars) ? object.spec.vars.filter(isRead) : object.spec.vars
  return {
    ...object,
    spec: { ...omitting(object.spec, ['dependsOn', ...(kind.neededToGoBack ?? [])]), vars },
  }
}

/** The objects whose outputs name these objects' resources. */
function namedBy(chosen: Managed[], all: Managed[]): Managed[] {
  const keys = new Set(chosen.map(bare).flatMap(dependenciesOf).map(keyOf))
  const sources = all.filter((each) => keys.has(keyOf(each)))
  return [...sources, ...neededBy(sources, all)]
}

async function read(object: Managed, env: Environment): Promise<Reading> {
  const kind = kindOf(object)
  const secrets = new Secrets()
  const place: Partial<ObjectHistory> = {}
  const why = (reason: string, message: string) => ({ ...place, reason, message: secrets.redact(message) })
  try {
    const { spec, aws, target } = await resolve(bare(object), kind, env, secrets, { lenient: true })
    Object.assign(place, { account: aws.account, region: aws.region })
    secrets.makePublic([aws.account, aws.region])
    const past = await kind.readPast?.(aws, spec, ownerOf(env.installation, object))
    if (!past) return ['done', why('NotFound', `There is no ${target.resource}.`)]
    const serving = [...new Set(past.serving)].map((each) => secrets.redactId(each))
    return ['done', { ...place, owner: past.mark?.owner, serving, history: await historyIn(past, secrets) }]
  } catch (error) {
    if (error instanceof Halt) return ['stalled', why(error.decision.reason, error.message)]
    const { report, error: ofTheRun } = assessFailure(error, 1)
    return [ofTheRun ? 'error' : 'stalled', why(report.reason, report.message)]
  }
}
