import { isAwsError } from '../../aws/errors.ts'
import { SECOND } from '../../clock.ts'
import { type Hold, type Write, wait } from '../../model/decision.ts'
import { keyOf } from '../../model/object.ts'
import { surelyNotWritten } from '../failures.ts'
import type { Pass } from '../pass.ts'
import type { Resolved } from '../spec/resolve.ts'
import { driftIn, refuseContestedField, withCorrections } from './drift-limit.ts'
import { awaitEarlierWrite, refuseFutileWrite, withReceipt, withRepeat } from './expectations.ts'

/** Why a write is not made now: reads may lag, it is being fought over, or another object is making it. */
export function holdBack(
  { object, env, status, resolved }: Pass,
  write: Write,
  began: number,
): Hold | undefined {
  const [{ memory }, now] = [status, env.clock.now()]
  const held =
    awaitEarlierWrite(write, memory, now) ??
    refuseContestedField(write, memory, now) ??
    refuseFutileWrite(write, memory, now)
  if (held || !write.once) return held
  const { account, region } = (resolved as Resolved).target
  if (env.singleFlight.take(`${account} ${region} ${write.once}`, keyOf(object), began, now)) return undefined
  const message = `${write.summary}: another object is doing the same, and will share the result.`
  return wait('WaitingForTurn', message, 2 * SECOND, { noDeadline: true })
}

/**
 * Whether the write leaves nothing that a new process would have to undo, and is safe for it to make again. So it is
 * while a revision is made or recorded, and in a first release, which has nothing to go back to.
 */
const disturbsNothing = ({ purpose, unrepeatable }: Write, stable: string | undefined): boolean =>
  !unrepeatable && (purpose === 'prepare' || purpose === 'record' || (purpose === 'shift' && !stable))

/** Saves the status, makes the write, and notes what came of it. */
export async function perform(pass: Pass, write: Write): Promise<void> {
  const { object, env, status, cache, observed } = pass
  const { aws, digest } = pass.resolved as Resolved
  const { receipts } = status.memory
  const drift = driftIn(write, status.memory)
  const noteReceipt = () => status.remember(withReceipt(status.memory, write, env.clock.now()))
  noteReceipt()
  try {
    if (env.host.savesSparingly && disturbsNothing(write, status.stable) && !status.hasNews)
      cache.ahead = true
    else await status.save()
    const writer = { key: keyOf(object), guard: () => env.host.guardWrite?.() }
    status.note({ memory: (await write.perform(aws.for({ writer }))) ?? undefined })
  } catch (error) {
    if (surelyNotWritten(error)) status.remember({ receipts })
    else noteReceipt()
    // AWS's refusal of a rollback may quote an earlier secret, which this process cannot recognise.
    const earlier = write.purpose === 'rollback' && status.memory.mark?.secrets
    if (earlier && isAwsError(error, 'refused')) status.secrets.withhold([error.detail])
    throw error
  }
  // A slow write may have taken effect only now, so the reads get their whole time again.
  noteReceipt()
  status.remember(withRepeat(status.memory, write, env.clock.now()))
  status.remember(withCorrections(status.memory, drift, env.clock.now()))
  cache.previous = { digest, reusable: observed?.reusable && { ...observed.reusable, after: write.purpose } }
  status.emit({ type: 'write', reason: write.reason, summary: write.summary })
  if (drift.length > 0) status.emit({ type: 'drift', fields: drift })
}
