import { isRecord, mapValues, type Path, valueAt } from '../data.ts'
import { type Problem, showPath } from '../engine/validate.ts'

/** A number or boolean, with the way it was written. Only the schema knows whether `1.10` was meant as text. */
export class Unquoted {
  constructor(
    readonly value: number | boolean,
    readonly source: string,
  ) {}
}

/** It prints as it was written, and is neither a fraction, which may be a version, nor too long to be exact. */
const isFaithful = ({ value, source }: Unquoted) =>
  String(value) === source && !/[.e]\W?\d|\d{16}/.test(source)

const MISTYPED = /^must be (text|a number|a whole number|true or false)/

/**
 * Reads each unquoted value as its field needs it. It starts as written wherever YAML would change it,
 * so that `1.10` stays `1.10`, and is turned round where `check` objects to its type.
 */
export function interpret<T>(data: T, check: (value: T) => Problem[]): { value: T; problems: Problem[] } {
  // By path, because an alias puts one value in several places.
  const turned = new Set<string>()
  const read = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((each, index) => read(each, [...path, index]))
    if (isRecord(value)) return mapValues(value, (each, key) => read(each, [...path, key]))
    if (!(value instanceof Unquoted)) return value
    const isTurned = turned.size > 0 && turned.has(showPath(path))
    return isFaithful(value) === isTurned ? value.source : value.value
  }

  // Problems come in layers, and one may hide the next: the envelope's, the variables', the spec's.
  for (;;) {
    const value = read(data, []) as T
    const problems = check(value)
    const mistyped = problems
      .filter(({ path, message }) => MISTYPED.test(message) && valueAt(data, path) instanceof Unquoted)
      .map(({ path }) => showPath(path))
    if (mistyped.every((path) => turned.has(path))) return { value, problems }
    for (const path of mistyped) turned.add(path)
  }
}
