import { SECOND } from '../clock.ts'
import type { Decision, Stall, Wait } from './decision.ts'

/** Ends a step early with a wait or a stall, from anywhere that finds it cannot go on. */
export class Halt extends Error {
  constructor(readonly decision: Decision<never> & (Wait<never> | Stall)) {
    super(decision.message)
  }

  static stall(reason: string, message: string): Halt {
    return new Halt({ type: 'stall', reason, message })
  }

  /** Waits for somebody else, with no deadline. */
  static wait(reason: string, message: string, delay = 15 * SECOND): Halt {
    return new Halt({ type: 'wait', reason, message, delay, patient: true })
  }
}
