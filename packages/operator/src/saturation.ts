import { SECOND } from '@evenkeel/core/hosting'

/** At AWS's quotas the process waits nearly all the time, so this much work means that it is what releases wait for. */
const BUSY_SHARE = 0.5

/** Tells whether the event loop has been busy lately. */
export function watchSaturation(): () => boolean {
  let last = performance.eventLoopUtilization()
  let saturated = false
  return () => {
    const { idle, active, utilization } = performance.eventLoopUtilization(last)
    if (idle + active < SECOND) return saturated
    last = performance.eventLoopUtilization()
    saturated = utilization > BUSY_SHARE
    return saturated
  }
}
