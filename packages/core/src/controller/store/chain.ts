import { keyOf } from '../../model/object.ts'
import type { Managed } from '../managed.ts'

/** The shortest chain that starts at one of `firsts`, follows `next` and ends at the goal. */
export function chainTo(
  goal: Managed,
  firsts: Managed[],
  next: (object: Managed) => Managed[],
): Managed[] | undefined {
  const cameFrom = new Map<Managed, Managed | undefined>(firsts.map((each) => [each, undefined]))
  for (const object of cameFrom.keys()) {
    if (keyOf(object) === keyOf(goal)) {
      const chain = []
      for (let each: Managed | undefined = object; each; each = cameFrom.get(each)) chain.push(each)
      return chain.reverse()
    }
    for (const each of next(object)) if (!cameFrom.has(each)) cameFrom.set(each, object)
  }
  return undefined
}
