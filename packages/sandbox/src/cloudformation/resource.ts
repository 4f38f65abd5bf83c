import type { ResourceStatus } from '@aws-sdk/client-cloudformation'
import type { Properties } from './template.ts'

export const NESTED = 'AWS::CloudFormation::Stack'

/** A resource as its template asks for it, with every function evaluated. */
export interface Wanted {
  logicalId: string
  type: string
  properties: Properties
  /** The resources that it depends on. */
  needs: string[]
  deletionPolicy?: string
  updateReplacePolicy?: string
}

export interface Resource extends Wanted {
  /** Set once creation has got that far. */
  physicalId?: string
  attributes: Properties
  status: ResourceStatus
  reason?: string
  updatedAt: Date
  /** How often it has failed on demand. It is an object so that a rollback does not reset it. */
  failures: { count: number }
}

export const isGone = ({ status }: Resource): boolean =>
  status === 'DELETE_COMPLETE' || status === 'DELETE_SKIPPED'

/** Under `Retain` or `RetainExceptOnCreate`. */
export const isRetained = ({ deletionPolicy = '' }: Resource): boolean => deletionPolicy.startsWith('Retain')

/** An update comes to these even if their properties are the same. */
export const isAlwaysVisited = ({ type, status }: Resource): boolean =>
  type === NESTED || status === 'UPDATE_FAILED'

export const changedProperties = (a: Properties, b: Properties): string[] =>
  Object.keys({ ...a, ...b }).filter((key) => JSON.stringify(a[key]) !== JSON.stringify(b[key]))
