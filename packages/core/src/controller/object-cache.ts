import type { Observation } from '../model/kind.ts'
import type { Listing } from '../release/retention.ts'
import type { Secrets } from './secrets/secrets.ts'

/** What passes from one reconcile of an object to the next within a process. None of it needs to survive. */
export interface ObjectCache extends Listing {
  failures: number
  /** The status that the host has, which is older than the object's right after a write: its digest and its gist. */
  stored: { digest?: string; gist?: string }
  /** A write has been made without a save, and there has been none since. */
  ahead?: boolean
  /** The values of its Secrets that were seen, the newest first, and the last key to its memory. */
  secrets?: { values: string[]; key?: Buffer }
  /** Those of the last valid spec, so that its release is still watched once they have changed or gone. */
  watchedSecrets?: Secrets
  /** Who has just edited the resource, as an event said. */
  editor?: string
  previous?: { digest: string } & Pick<Observation, 'reusable'>
}
