import type { Labels } from '../model/label-selector.ts'
import type { ReadOnce } from '../model/local-file.ts'
import type { Managed } from './managed.ts'
import type { Status } from './status/status.ts'

/** What the controller needs of whoever keeps the objects: a cluster, or the files given to a command. */
export interface Host {
  /** Whether specs may name local files. */
  localFiles: boolean
  /** Absent in a continuous loop, which follows its files as they change. */
  readOnce?: ReadOnce
  /** Runs first in every reconcile. Throws `Halt` to keep the object from AWS. */
  admit?(object: Managed): Promise<void>
  /** Stores a changed status. The write that follows is made only if this succeeds. */
  save?(object: Managed, status: Status): Promise<void>
  /** Set where a save is costly. A write that disturbs nothing then waits for one only if the status has news. */
  savesSparingly?: boolean
  /** Whether the process has no time to spare. While releases queue, periodic checks then give way to them. */
  isSaturated?(): boolean
  /** The object's deletion is complete. */
  removeFinalizer?(object: Managed): Promise<void>
  /** Runs right before each AWS write, and throws to forbid it. */
  guardWrite?(): void
  /** Asked throughout a deletion. While evenkeel itself is being removed, everything is retained. */
  uninstalling?(object: Managed): Promise<boolean>
  /** Asked during a deletion's grace, which a terminating namespace cuts short. */
  namespaceTerminating?(namespace: string): Promise<boolean>
  /** False where a namespace may hold objects of this installation that the controller is not given. */
  watches?(namespace: string): boolean

  /** Nothing for a namespace that the host does not know. */
  namespaceLabels(namespace: string): Promise<Labels | undefined>
  /** The spec of an AwsAccount. */
  account(name: string): Promise<unknown>
  /** The specs of all of them, for sweeping. */
  accounts(): unknown[]
  configMap(namespace: string, name: string): Promise<Record<string, string> | undefined>
  secret(namespace: string, name: string): Promise<Record<string, string> | undefined>
  /** What only a reader of the Secret knows of it, so that a status alone cannot confirm a guess at its values. */
  saltOf?(namespace: string, name: string): string | undefined
  writeOutputs?(object: Managed, configMap: string, outputs: Record<string, string>): Promise<void>
}
