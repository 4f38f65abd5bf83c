import { SECOND } from '../clock.ts'
import { type Findings, type Stall, stall, type Wait, wait } from './decision.ts'

/** Ends a step early with a wait or a stall, from anywhere that finds it cannot go on. */
export class Halt extends Error {
  constructor(readonly decision: Findings<object> & (Wait<object> | Stall)) {
    super(decision.message)
  }

  static stall(reason: string, message: string): Halt {
    return new Halt(stall(reason, message))
  }

  /** Waits for somebody else, with no deadline. */
  static wait(reason: string, message: string, delay = 15 * SECOND): Halt {
    return new Halt(wait(reason, message, delay, { patient: true }))
  }
}
