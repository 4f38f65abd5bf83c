export type { Clock } from './clock.ts'
export type { Change } from './engine/decision.ts'
export type { EngineEvent, Logger } from './engine/events.ts'
export type { ObjectRef } from './engine/object.ts'
export type { State, Status } from './engine/status.ts'
export { InvalidInput } from './library/check.ts'
export { importResource } from './library/import.ts'
export type { Manifest, Resource } from './library/objects.ts'
export {
  apply,
  type ObjectResult,
  type Options,
  type PlanOptions,
  plan,
  type Result,
  remove as delete,
  remove,
} from './library/one-shot.ts'
export { Reconciler, type ReconcilerOptions, type StepResult } from './library/reconciler.ts'
export { sweep } from './library/sweep.ts'
export { readManifests } from './manifests/read.ts'
