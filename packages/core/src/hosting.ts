// What the operator, the command and the generators need of the controller, beyond the public library.

export { ARTIFACTS_IAM } from './aws/artifacts.ts'
export type { IamStatement } from './aws/iam.ts'
export { PARAMETER_STORE_IAM } from './aws/parameter-store.ts'
export { EVENTS_IAM } from './aws/sqs.ts'
export { loadProfile } from './aws/transport.ts'
export { backoff, MINUTE, SECOND, systemClock } from './clock.ts'
export { Controller } from './controller/controller.ts'
export {
  type ContinuousOptions,
  checkEventsQueue,
  checkInstallation,
  createEnvironment,
  type EnvironmentOptions,
} from './controller/environment.ts'
export { MESSAGE_OUTCOMES } from './controller/hints/message.ts'
export type { Host } from './controller/host.ts'
export type { Managed } from './controller/managed.ts'
export { awsAccount, patternsIn } from './controller/spec/account.ts'
export { reportOf } from './controller/status/status.ts'
export { mapValues } from './data.ts'
export { hex, same } from './hash.ts'
export { blamedTask } from './kinds/ecs-service/tasks/advice.ts'
export { LOGS_IAM, RUN_IAM } from './kinds/ecs-service/tasks/iam.ts'
export { kinds } from './kinds/index.ts'
export { LocalHost } from './library/local-host.ts'
export { locatingVariables } from './library/selection.ts'
export { lru } from './lru.ts'
export { commonSpec, objectName, VARIABLE_NAME } from './model/common-spec.ts'
export { duration } from './model/fields.ts'
export { slug, suggest } from './model/format.ts'
export { Halt } from './model/halt.ts'
export { CONTROLLER_IAM, type Kind } from './model/kind.ts'
export { CONTINUOUS, OBSERVE_ONLY } from './model/mode.ts'
export { isNameOrAll, listsNamespace } from './model/namespaces.ts'
export { API_VERSION, GROUP, keyOf, pluralOf, requestedAt } from './model/object.ts'
export { NOT_ROLLED_BACK } from './model/release.ts'
export { annotationsFor, requestFor, steeringIn, VERBS } from './model/request.ts'
export { wire } from './model/wiring.ts'
export { checkAllowUrls, isAllowed } from './release/checks/allow-urls.ts'
export { silenceOf } from './release/checks/destination.ts'
export { iamFor, VERIFY_IAM } from './release/checks/index.ts'
export { USER_AGENT } from './version.ts'
