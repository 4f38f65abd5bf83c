import prettyMs from 'pretty-ms'
import { SECOND } from '../clock.ts'
import { type Decision, wait } from './decision.ts'
import { duration } from './fields.ts'

/** Since when something that other tools edit has looked as it does now. Kept in a kind's memory. */
export interface Quiet {
  revision: string
  since: number
}

export const quietPeriodField = (what: string) =>
  duration()
    .optional()
    .describe(
      `How long ${what} must stay unchanged before it is released. By default 30s in a continuous loop, and none for a one-shot apply.`,
    )

export const trackQuiet = (quiet: Quiet | undefined, revision: string, now: number): Quiet =>
  quiet?.revision === revision ? quiet : { revision, since: now }

/** Other tools edit in many calls. Waits until they seem to have finished. */
export function awaitQuiet<Memory>(
  what: string,
  quiet: Quiet,
  { spec, oneShot, now }: { spec: { quietPeriod?: number }; oneShot: boolean; now: number },
): Decision<Memory> | undefined {
  const period = spec.quietPeriod ?? (oneShot ? 0 : 30 * SECOND)
  const left = quiet.since + period - now
  if (left <= 0) return undefined
  return wait('WaitingForQuiet', `Waiting for ${what} to stay unchanged for ${prettyMs(period)}.`, left, {
    patient: true,
  })
}
