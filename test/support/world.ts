import {
  apply,
  history,
  pause,
  plan,
  promote,
  Reconciler,
  remove,
  resume,
  retry,
  rollback,
  sweep,
} from '@evenkeel/core'
import { startSandbox, VirtualClock } from '@evenkeel/sandbox'
import { createIamCheck, generatedPolicy } from './iam.ts'

export const SECOND = 1000
export const MINUTE = 60 * SECOND
export const HOUR = 60 * MINUTE

/** evenkeel's own key, which tells its calls from those that set the scene. */
const EVENKEEL = { accessKeyId: 'evenkeel', secretAccessKey: 'sandbox' }

export const manifest = (kind, name, spec) => ({
  apiVersion: 'evenkeel.dev/v1alpha1',
  kind,
  metadata: { name },
  spec,
})

const keyOf = ({ kind, name, metadata }) => `${kind}/${name ?? metadata.name}`

/**
 * A sandbox and evenkeel on one virtual clock, with real SDK clients in between. Quotas are off unless asked
 * for, so that a scene can be set at once. `stored` stands for the cluster: it outlives `restart`.
 * Calls are checked against the IAM policy of `kind`, or without one against those of all the kinds.
 */
export async function openWorld({
  engine = {},
  kind = undefined,
  savesSparingly = true,
  ...sandboxOptions
} = {}) {
  const clock = new VirtualClock()
  const sandbox = await startSandbox({ clock, quotas: false, ...sandboxOptions })
  const iam = createIamCheck(generatedPolicy(kind))
  const events = []
  const stored = new Map()
  const declared = new Map()
  const gone = new Set()
  const stepsBegan = new Map()
  const options = {
    ...sandbox.config,
    credentials: EVENKEEL,
    // A test of the grace asks for it, with `engine: { deletionGrace }`.
    deletionGrace: 0,
    clock,
    onEvent(event) {
      if (event.type === 'step') stepsBegan.set(keyOf(event.object), clock.now() - event.duration)
      if (event.type !== 'request' && event.type !== 'step') events.push({ ...event, at: clock.now() })
      if (event.type !== 'status' || event.state !== 'Deleted') return
      for (const map of [stored, declared]) map.delete(keyOf(event.object))
      gone.add(keyOf(event.object))
    },
    ...engine,
  }
  function start() {
    const started = new Reconciler({
      ...options,
      async save(object, status) {
        await world.onSave?.(object, status)
        stored.set(keyOf(object), status)
      },
    })
    // As in the operator, which loses more than the library does when it crashes.
    if (savesSparingly) started.host.savesSparingly = true
    return started
  }
  let reconciler = start()
  let stopped = false
  const declare = ({ object, deleting }) =>
    reconciler[deleting ? 'delete' : 'set'](object, stored.get(keyOf(object)))
  const ownCalls = () => sandbox.calls.filter((call) => call.accessKeyId !== 'sandbox')
  const oneShot = (verb) => (objects, more) => clock.run(verb(objects, { ...options, ...more }))

  const world = {
    clock,
    sandbox,
    options,
    events,
    stored,
    /** Called before each status is stored. It may throw. */
    onSave: undefined,
    /** When the object's last step to end had begun. */
    lastStepBegan: (object) => stepsBegan.get(keyOf(object)),
    /** An SDK client for setting the scene: `world.client(Lambda)`. */
    client: (Client, config) => new Client({ ...sandbox.config, maxAttempts: 1, ...config }),

    // One-shot runs, which remember nothing.
    plan: oneShot(plan),
    apply: oneShot(apply),
    remove: oneShot(remove),
    history: oneShot(history),
    steer: (verb, objects, more) => oneShot({ rollback, promote, pause, resume, retry }[verb])(objects, more),
    sweep: (more) => clock.run(sweep({ ...options, ...more })),

    // The continuous loop.
    set(object, deleting = false) {
      gone.delete(keyOf(object))
      declared.set(keyOf(object), { object: structuredClone(object), deleting })
      if (!stopped) declare({ object, deleting })
    },
    delete: (object) => world.set(object, true),
    requestReconcile(object) {
      const annotations = { 'evenkeel.dev/requestedAt': `${clock.now()} ${events.length}` }
      world.set({ ...object, metadata: { ...object.metadata, annotations } })
    },
    request: (verb, object, options) => clock.run(reconciler.request(verb, object, options)),
    /** Ends the process. What is declared from here on waits for `restart`. */
    async stop() {
      if (stopped) return
      stopped = true
      await reconciler.stop()
    },
    /** A new process takes over, with the stored statuses or with none. */
    async restart({ wipe = false } = {}) {
      await world.stop()
      if (wipe) stored.clear()
      reconciler = start()
      stopped = false
      for (const each of declared.values()) declare(each)
    },
    status: (object) => reconciler.status(object),
    /** `{ state, reason, message }`, as last reported. */
    report(object) {
      if (gone.has(keyOf(object))) return { state: 'Deleted' }
      return reconciler.report(object)
    },
    /** Lets time pass until the object is in this state, or has this reason, and returns its report. */
    async until(object, wanted, limit = HOUR) {
      const matches = () => [world.report(object)?.state, world.report(object)?.reason].includes(wanted)
      await clock.until(matches, limit).catch(() => {
        throw new Error(`${keyOf(object)} never became ${wanted}: ${JSON.stringify(world.report(object))}`)
      })
      return world.report(object)
    },
    /** Declares the object, and lets time pass until it is Ready, or as given. */
    converge(object, wanted = 'Ready', limit = HOUR) {
      world.set(object)
      return world.until(object, wanted, limit)
    },

    /** evenkeel's calls, other than to its queue of events. */
    calls: () => ownCalls().filter((call) => call.service !== 'sqs'),
    /** The names of evenkeel's writes. */
    writes: () =>
      world
        .calls()
        .filter((call) => call.write)
        .map((call) => call.operation),
    /** Counts calls and events from here on. */
    forget() {
      checkCalls(ownCalls(), iam)
      sandbox.calls.length = 0
      events.length = 0
    },
    async close() {
      await world.stop()
      await sandbox.stop()
      checkCalls(ownCalls(), iam)
      await clock.hold(iam.verify())
    },
  }
  return world
}

function checkCalls(calls, iam) {
  const crashed = calls.find(({ outcome }) => outcome === 'SandboxBug')
  if (crashed) throw new Error(`The sandbox crashed on ${crashed.operation}`)
  // The CDK's roles have the policies that `cdk bootstrap` gives them, to which their scene holds them.
  iam.note(calls.filter(({ role }) => !role?.includes(':role/cdk-')))
}
