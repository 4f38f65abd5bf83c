import { type AwsOptions, Connections } from '../aws/connections.ts'
import { A_QUEUE_URL, QUEUE_URL } from '../aws/sqs.ts'
import { type Clock, MINUTE, systemClock } from '../clock.ts'
import type { Mode } from '../model/mode.ts'
import { checkAllowUrls } from '../release/checks/allow-urls.ts'
import { createEmitter, type Listeners } from './callbacks.ts'
import type { EngineEvent } from './events.ts'
import type { Host } from './host.ts'
import { OwnershipTransfers } from './ownership/ownership-transfer.ts'
import type { Surroundings } from './spec/resolve.ts'
import { Store } from './store/store.ts'
import { SingleFlight } from './writes/single-flight.ts'

const DEFAULT_DELETION_GRACE = 2 * MINUTE

/** What all the reconciles of one controller share. */
export interface Environment extends Surroundings {
  adoptFromInstallation?: string
  mode: Mode
  /** Milliseconds before a deletion destroys anything. A one-shot run has no successor to wait for. */
  deletionGrace: number
  allowUrls?: string[]
  eventsQueue?: string
  clock: Clock
  singleFlight: SingleFlight
  transfers: OwnershipTransfers
  emit(event: EngineEvent): void
}

export interface EnvironmentOptions extends AwsOptions, Listeners {
  /** The first part of every owner mark. `local` by default. */
  installation?: string
  /** Takes over what the objects of the same namespace, kind and name own in this other installation. */
  adoptFromInstallation?: string
  /** The URLs that checks may call. By default any, because whoever runs the library also writes its specs. */
  allowUrls?: string[]
  clock?: Clock
}

export interface ContinuousOptions {
  /** Milliseconds that a deletion waits for a successor before it destroys anything. Two minutes by default. */
  deletionGrace?: number
  /** The URL of an SQS queue, whose EventBridge events wake the objects that they concern. */
  eventsQueue?: string
}

export function checkEventsQueue(url: string | undefined, option = 'eventsQueue'): void {
  if (url && !QUEUE_URL.test(url)) throw new Error(`${option} ${A_QUEUE_URL}.`)
}

export function checkInstallation(installation: string, former?: string): void {
  if (![installation, former ?? installation].every((each) => /^[A-Za-z0-9][\w.-]{0,39}$/.test(each))) {
    throw new Error('The installation name must be 1 to 40 letters, digits, dashes, dots or underscores.')
  }
  if (former === installation) {
    throw new Error(`Installation ${former} cannot adopt from itself. Give the new one another name.`)
  }
}

export function createEnvironment(
  options: EnvironmentOptions & ContinuousOptions,
  host: Host,
  mode: Mode,
): Environment {
  const { installation = 'local', adoptFromInstallation, clock = systemClock } = options
  checkInstallation(installation, adoptFromInstallation)
  checkAllowUrls(options.allowUrls ?? [])
  checkEventsQueue(options.eventsQueue)
  const deletionGrace = mode.continuous ? (options.deletionGrace ?? DEFAULT_DELETION_GRACE) : 0
  if (!Number.isSafeInteger(deletionGrace) || deletionGrace < 0) {
    throw new Error('deletionGrace must be a whole number of milliseconds, 0 or more.')
  }
  const emit = createEmitter(options)
  const connections = new Connections({ ...options, clock, onRequest: emit, readOnly: mode.observesOnly })
  return {
    installation,
    adoptFromInstallation,
    mode,
    deletionGrace,
    allowUrls: options.allowUrls,
    eventsQueue: options.eventsQueue,
    clock,
    host,
    connections,
    emit,
    store: new Store(),
    singleFlight: new SingleFlight(),
    transfers: new OwnershipTransfers(clock, deletionGrace),
  }
}
