import { switches } from '@evenkeel/sandbox'
import { EXHAUSTIVE } from './sample.ts'

/** Every switch for unverified AWS behaviour. */
export const ALL_ON = Object.fromEntries(Object.keys(switches).map((name) => [name, true]))

/** For `describe.each`: a word for the title, and the sandbox's `switches`. All other tests have them off. */
export const SWITCH_SETTINGS = [...(EXHAUSTIVE ? [['off', {}]] : []), ['on', ALL_ON]]
