import type { Tag } from '@aws-sdk/client-ecs'
import type { Place } from '../place.ts'
import { fail } from '../service.ts'

export const SECOND = 1000
export const MINUTE = 60 * SECOND

type Range = readonly [least: number, most: number]

/**
 * In seconds. Reports give only totals: a one-task service shows its first failure after 2 to 4 minutes,
 * and trips the default circuit breaker after 7 to 15. The parts are chosen to add up to those.
 */
export const TIMINGS = {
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

export const during = (place: Place, [least, most]: Range): number =>
  Math.round((least + place.random() * (most - least)) * SECOND)

export const arnOf = ({ region, account }: Place, resource: string): string =>
  `arn:aws:ecs:${region}:${account}:${resource}`

export const lastPart = (nameOrArn: string): string => nameOrArn.split('/').at(-1) as string

export const invalid = (message: string): never => fail('InvalidParameterException', message)

export function atMost<Item>(items: Item[], most: number, name: string): Item[] {
  if (items.length === 0) invalid(`${name} cannot be empty.`)
  if (items.length > most) invalid(`${name} can have at most ${most} items.`)
  return items
}

export function withTags(existing: Tag[], added: Tag[] = []): Tag[] {
  for (const { key = '', value = '' } of added) {
    if (value.length > 256 || !/^[\p{L}\p{Z}\p{N}_.:/=+\-@]*$/u.test(key + value))
      invalid(
        'Some tags contain invalid characters. Valid characters: UTF-8 letters, spaces, numbers and _ . / = + - : @.',
      )
  }
  const all = [...existing.filter((tag) => !added.some(({ key }) => key === tag.key)), ...added]
  return all.length > 50 ? invalid('A resource can have at most 50 tags.') : all
}

/** Without the members that were left out, so that spreading it overwrites nothing. */
export const given = <T extends object>(members: T): Partial<T> =>
  Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Partial<T>

/** AWS gives sets back in an order of its own. */
export const shuffled = <Item>(items: Item[] | undefined): Item[] | undefined =>
  items?.toSorted((a, b) => JSON.stringify(b).localeCompare(JSON.stringify(a)))
