import fc from 'fast-check'
import { test } from 'vitest'
import { histories, playHistory } from './histories.ts'
import { subjects } from './subjects.ts'

test.each(subjects)('$name keeps its promises through random edits, restarts and faults', async (subject) => {
  await fc.assert(
    fc.asyncProperty(histories, (history) => playHistory(subject, history)),
    { seed: 1, numRuns: 25, endOnFailure: true },
  )
})
