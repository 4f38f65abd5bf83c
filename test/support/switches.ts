import { switches } from '@evenkeel/sandbox'

/** Every switch for unverified AWS behaviour. */
export const ALL_ON = Object.fromEntries(Object.keys(switches).map((name) => [name, true]))

/** For `describe.each`: a word for the title, and the sandbox's `switches`. */
export const BOTH_WAYS = [
  ['off', {}],
  ['on', ALL_ON],
]
