import assert from 'node:assert'
import { isDeepStrictEqual } from 'node:util'
import { switches } from '@evenkeel/sandbox'
import fc from 'fast-check'
import { HOUR, MINUTE, openWorld, SECOND } from '../support/world.ts'

const TROUBLES = [
  ...['throttle', 'fail', 'lose-request', 'lose-response', 'stale'],
  // A call that is slow, one that times out, and one that takes effect just as it times out.
  { delay: 20 * SECOND },
  { delay: 30 * SECOND, trouble: 'lose-request' },
  { delay: 30 * SECOND, trouble: 'lose-response' },
]
/** What other people do at any moment: change a setting, release something else, or delete the resource. */
const OUTSIDE = ['drift', 'override', 'destroy']
const ACTIONS = ['edit', 'edit', 'edit', 'bad edit', 'delete', 'restart', 'wipe', 'request', ...OUTSIDE]

/** What happens to one object, with the weather and the unverified switches. */
export const histories = fc.record({
  seed: fc.nat(),
  switchedOn: fc.subarray(Object.keys(switches)),
  /** Dealt out to evenkeel's calls in turn, over and over. Most calls get none. */
  weather: fc
    .array(fc.option(fc.constantFrom(...TROUBLES), { freq: 2 }), { maxLength: 8 })
    .map((some) => [...some, ...Array(29).fill(null)]),
  steps: fc.array(
    fc.record({ action: fc.constantFrom(...ACTIONS), seconds: fc.constantFrom(0, 1, 5, 20, 45, 100, 200) }),
    { minLength: 2, maxLength: 6 },
  ),
})

/** How old a stale read may be. A step that began sooner after an outside edit cannot know of it. */
const STALENESS = 10 * SECOND
const REPLICAS_LINGER = 4 * HOUR

/** Plays one history, and throws where a promise is broken. */
export async function playHistory(subject, { seed, switchedOn, weather, steps }) {
  const world = await openWorld({
    kind: subject.kind,
    seed,
    switches: Object.fromEntries(switchedOn.map((name) => [name, true])),
  })
  try {
    const run = new Run(world, await subject.arrange(world))
    const bystander = await run.scene.bystander()
    const untouched = bystander()
    const atFirst = run.scene.leftovers()
    let calls = 0
    const calm = world.sandbox.intercept((call) =>
      call.accessKeyId === 'sandbox' ? undefined : (weather[(calls++ * 7) % weather.length] ?? undefined),
    )
    for (const { action, seconds } of [{ action: 'edit', seconds: seed % 2 ? 300 : 40 }, ...steps]) {
      await run.take(action)
      await run.watch(() => false, seconds * SECOND)
    }
    calm()
    await run.settle()
    assert.equal(bystander(), untouched, 'Something that is not ours was changed')
    // What an outsider made in order to release it is rightly left behind.
    if (run.deleting && !steps.some(({ action }) => action === 'override')) {
      await world.clock.advance(REPLICAS_LINGER)
      if (subject.kind === 'EdgeFunction') await world.sweep()
      assert.deepEqual(run.scene.leftovers(), atFirst, 'The deletion left something behind')
    }
  } finally {
    await world.clock.run(world.close())
  }
}

class Run {
  edits = 0
  drifts = 0
  revision = undefined
  object = undefined
  deleting = false
  wasReady = false
  hasServed = false
  driftedAt = Number.NEGATIVE_INFINITY

  constructor(world, scene) {
    this.world = world
    this.scene = scene
  }

  get state() {
    return this.world.report(this.object)?.state
  }

  async take(action) {
    const { world, scene } = this
    // Kubernetes takes no edit of an object that is being deleted, but a new one may follow it.
    if (this.deleting && !['restart', 'wipe'].includes(action) && this.state !== 'Deleted') return
    if (action.endsWith('edit')) {
      this.revision = action === 'edit' ? ++this.edits : 'bad'
      const before = this.deleting ? undefined : this.object
      this.object = scene.object(this.revision, { deletionPolicy: 'Delete' })
      this.deleting = false
      await scene.prepare(this.revision)
      // Where the spec stays as it was, the edit was made in AWS alone.
      if (isDeepStrictEqual(before, this.object)) this.driftedAt = world.clock.now()
      world.set(this.object)
    } else if (action === 'restart' || action === 'wipe') {
      await world.clock.run(world.restart({ wipe: action === 'wipe' }))
    } else if (this.deleting) return
    else if (action === 'request') world.requestReconcile(this.object)
    else if (action === 'delete') {
      this.deleting = true
      this.hasServed = false
      world.delete(this.object)
    } else await this.interfere(action)
    if (action.endsWith('edit') && this.state !== 'Ready') this.wasReady = false
  }

  async interfere(action) {
    // A third time would be a fight, from which evenkeel rightly withdraws.
    if (this.drifts++ >= 2) return
    if (action !== 'drift') this.hasServed = false
    // AWS turns outsiders away too: there may be nothing there yet, or it may be busy.
    await this.scene[action]().catch((error) => assert(error.$metadata?.httpStatusCode < 500, error))
    this.driftedAt = this.world.clock.now()
  }

  /** Lets time pass, and checks the promises whenever the world stands still. */
  async watch(done, limit) {
    const end = this.world.clock.now() + limit
    await this.world.clock.until(() => this.check() || done() || this.world.clock.now() >= end, limit)
  }

  check() {
    const [ready, serving] = [this.state === 'Ready', this.scene.serving()]
    if (ready && !this.wasReady && this.world.lastStepBegan > this.driftedAt + STALENESS) {
      assert.equal(serving, this.revision, 'Ready was claimed for what is not serving')
      this.hasServed = !this.deleting
    }
    assert(!this.hasServed || serving !== undefined, 'What was serving has been deleted')
    this.wasReady = ready
    return false
  }

  /** Once the faults have stopped, it converges and then falls silent. */
  async settle() {
    const { world, scene } = this
    const atRest = this.revision === 'bad' ? 'Stalled' : 'Ready'
    const wanted = this.deleting ? 'Deleted' : atRest
    const lastWrite = () => world.calls().findLast((call) => call.write)?.at ?? 0
    const calmSince = world.clock.now()
    let [saves, savedAt] = [0, calmSince]
    world.onSave = () => {
      saves++
      savedAt = world.clock.now()
    }
    const silent = () =>
      this.state === wanted && world.clock.now() - Math.max(savedAt, lastWrite()) > 2.5 * MINUTE
    await this.watch(() => this.state === 'Deleted' || silent(), 3 * HOUR)
    const { state, message } = world.report(this.object) ?? {}
    assert(
      wanted === 'Deleted' ? state === wanted : silent(),
      `Not ${wanted} and silent after ${saves} saves: ${state}: ${message}`,
    )
    // A failed first release has nothing to return to.
    if (wanted === 'Stalled') {
      assert(!this.hasServed || scene.serving() !== 'bad', 'A failed release was left serving')
    } else {
      assert.equal(scene.serving(), this.deleting ? undefined : this.revision)
    }
  }
}
