import { hash as digest } from 'node:crypto'
import { configure } from 'safe-stable-stringify'

const stringify = configure({ deterministic: true })

/** JSON with sorted keys, so that equal values give equal text. */
export const canonical = (value: unknown): string => stringify(value) ?? 'null'

export const same = (a: unknown, b: unknown): boolean => a === b || canonical(a) === canonical(b)

/** A short digest, in characters that every AWS tag accepts. These are stored in AWS: never change it. */
export const hash = (value: unknown, length = 16): string =>
  digest('sha256', canonical(value), 'base64url').slice(0, length)

/** The same digest, for names that take only lower-case letters and digits. */
export const hex = (value: unknown, length: number): string =>
  Buffer.from(hash(value), 'base64url').toString('hex').slice(0, length)
