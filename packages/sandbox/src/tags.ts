export type Tags = Record<string, string>

/** The services have the same rules for tags, and each has its own words for a breach. */
interface Refusals {
  tooMany(): never
  invalid(key: string): never
}

const MOST_TAGS = 50
const LONGEST_KEY = 128
const LONGEST_VALUE = 256
const ALLOWED = /^[\p{L}\p{Z}\p{N}_.:/=+@-]*$/u

export function checkTags(tags: Tags, refuse: Refusals): void {
  if (Object.keys(tags).length > MOST_TAGS) refuse.tooMany()
  for (const [key, value] of Object.entries(tags)) {
    const fits = key.length <= LONGEST_KEY && value.length <= LONGEST_VALUE
    if (!fits || !ALLOWED.test(key + value)) refuse.invalid(key)
  }
}
