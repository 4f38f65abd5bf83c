import { hash } from 'node:crypto'

/** CI sets this. Without it, the suites that play every combination play a sample, so that `npm test` stays quick. */
export const EXHAUSTIVE = process.env.EVENKEEL_TESTS === 'all'

/** All of the cases in an exhaustive run. Otherwise this many of them, and always the same for the same `seed`. */
export function sample(cases, count, seed) {
  const ranks = cases.map((_, index) => hash('sha256', `${seed} ${index}`))
  const chosen = ranks.toSorted().slice(0, count)
  return cases.filter((_, index) => EXHAUSTIVE || chosen.includes(ranks[index]))
}

/**
 * For a file whose groups of tests each go through the kinds. The function that it returns gives all of the cases in
 * an exhaustive run, and otherwise the next two in turn, so that the file still meets every kind.
 */
export function takingTurns() {
  let turn = 0
  return (cases) => {
    const chosen = [turn++ % cases.length, turn++ % cases.length]
    return cases.filter((_, index) => EXHAUSTIVE || chosen.includes(index))
  }
}

/** Runs before any test. */
export function setup() {
  if (!EXHAUSTIVE)
    console.log(
      'Where a test is repeated for many cases, a sample is played. EVENKEEL_TESTS=all plays them all.',
    )
}
