import type { Place } from '../place.ts'
import { SECOND } from '../time.ts'

type Range = readonly [least: number, most: number]

/**
 * In seconds. Reports give only totals: a one-task service shows its first failure after 2 to 4 minutes,
 * and trips the default circuit breaker after 7 to 15. The parts are chosen to add up to those.
 */
const TIMINGS = {
  /** From a new deployment to its first launch. */
  schedule: [15, 30],
  /** From a launch to RUNNING. */
  start: [25, 45],
  /** What a slow image adds to that. */
  slowStart: [120, 420],
  /** What the retries of a failing pull add. */
  pullRetries: [20, 40],
  /** From RUNNING to the exit of a container that crashes. */
  crash: [5, 15],
  /** From RUNNING to counting as healthy. */
  healthy: [30, 40],
  /** From desiredStatus STOPPED to lastStatus STOPPED. */
  stop: [30, 60],
  /** From there until the scheduler counts a failure and replaces the task. */
  notice: [30, 60],
} as const satisfies Record<string, Range>

/** How many milliseconds a step takes this time. */
export function durationOf(place: Place, step: keyof typeof TIMINGS): number {
  const [least, most] = TIMINGS[step]
  return Math.round(place.between(least, most) * SECOND)
}
