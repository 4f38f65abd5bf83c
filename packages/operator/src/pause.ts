import { setTimeout as sleep } from 'node:timers/promises'

/** Sleeps, and wakes early on the signal. */
export const pause = (ms: number, signal: AbortSignal) => sleep(ms, undefined, { signal }).catch(() => {})
