import type { Status } from './status.ts'

export const GROUP = 'evenkeel.dev'
export const API_VERSION = `${GROUP}/v1alpha1`

export interface ObjectRef {
  kind: string
  namespace: string
  name: string
}

/** A declared object, as its host hands it to the engine. */
export interface Managed extends ObjectRef {
  /** As written: neither validated nor with its variables replaced. */
  spec: Record<string, unknown>
  /** Rises whenever `spec` changes. */
  generation: number
  /** Tells an object from an earlier one of the same name. */
  uid?: string
  /** Asks for a reconcile whenever it differs from `status.lastHandledReconcileAt`. */
  requestedAt?: string
  deleting?: boolean
  status?: Status
}

export const keyOf = ({ namespace, kind, name }: ObjectRef): string => `${namespace}/${kind}/${name}`

export const refOf = ({ kind, namespace, name }: ObjectRef): ObjectRef => ({ kind, namespace, name })

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype

/** A copy of plain data with each string, but no key, passed through `change`. */
export function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T
  if (!isRecord(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T
}

export const nonEmpty = <T extends object>(value: T | undefined): T | undefined =>
  value && Object.keys(value).length > 0 ? value : undefined
