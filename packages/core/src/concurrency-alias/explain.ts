import { type Change, endRelease, type Findings, type Release } from '../engine/decision.ts'
import { summarise } from '../engine/words.ts'
import { differences } from '../lambda/content.ts'
import { LATEST } from '../lambda/function.ts'
import type { Memory } from './records.ts'
import type { Given, Situation } from './situation.ts'

/** How what the alias serves is going to change. */
function contentChanges({ spec, seen }: Given, base: string | undefined): Change[] {
  if (!base) return [{ field: `alias ${spec.alias}`, note: 'created' }]
  const { target, versions, latest } = seen
  if (target === base) return []
  const [from, to] = [versions?.get(base), target ? versions?.get(target) : latest]
  const version = target
    ? { field: 'version', from: base, to: target }
    : { field: 'version', note: `${base} -> a new one, published from ${LATEST}` }
  return [version, ...(from && to ? differences(from, to) : [])]
}

export function countChanges({ spec, seen }: Given): Change[] {
  const [from, to] = [seen.pool?.requested ?? 0, spec.provisionedConcurrency]
  return to === undefined || to === from ? [] : [{ field: 'provisionedConcurrency', from, to }]
}

export function weightChanges({ seen }: Given): Change[] {
  const { version, percent } = seen.alias?.weighted ?? {}
  return version ? [{ field: 'weights', note: `${percent}% to version ${version} -> none` }] : []
}

export const changesOf = (given: Given, base?: string): Change[] => [
  ...contentChanges(given, base),
  ...weightChanges(given),
  ...countChanges(given),
]

/** Opens the release of a version. One that was open for another version has been superseded. */
export function opening(given: Given, version: string, base?: string): Findings<Memory> {
  const { memory, now } = given
  if (memory.release?.version === version) return { rejected: null }
  const summary = summarise(contentChanges(given, base))
  return {
    rejected: null,
    release: closing(given, 'Superseded', `Superseded by version ${version}`).release,
    memory: { release: { version, startedAt: now, summary }, pruning: 'due' },
  }
}

/** Puts the open release, if there is one, in the history. */
export function closing({ memory }: Given, result: Release['result'], why?: string): Findings<Memory> {
  const { release } = memory
  return {
    release: release && endRelease(release, release.version, result, why),
    memory: { release: undefined, canary: undefined },
  }
}

export function outputsOf({ spec, alias, base }: Situation): Record<string, string> {
  const functionArn = alias.arn.slice(0, alias.arn.lastIndexOf(':'))
  return {
    version: base,
    versionArn: `${functionArn}:${base}`,
    aliasArn: alias.arn,
    functionName: functionArn.slice(functionArn.lastIndexOf(':') + 1),
    alias: spec.alias,
  }
}
