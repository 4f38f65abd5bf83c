import type { Aws } from '../../aws/aws.ts'
import type { Mode } from '../../model/mode.ts'
import type { Host } from '../host.ts'
import type { Store } from '../store/store.ts'

/** Where one object's variables are read. */
export interface Sources {
  namespace: string
  host: Host
  store: Store
  mode: Mode
  /** The object's account, by default in the object's region. */
  connect(region?: string): Promise<Aws>
}

export interface Reading {
  source: string
  key: string
  values?: Record<string, string>
  /** It is not among the files given, which does not show that it is gone. */
  unseen?: boolean
  /** Set for a secret, if only to nothing: what a reader of it knows, and a reader of a status does not. */
  salt?: string
}
