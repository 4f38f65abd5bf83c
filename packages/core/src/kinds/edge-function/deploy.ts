import type { Aws } from '../../aws/aws.ts'
import { type AwsError, isAwsError } from '../../aws/errors.ts'
import { SECOND } from '../../clock.ts'
import { hash } from '../../hash.ts'
import { act, type Write, wait } from '../../model/decision.ts'
import { ReleaseFailure } from '../../model/driver.ts'
import { withoutFullStop } from '../../model/format.ts'
import { Halt } from '../../model/halt.ts'
import type { Version } from '../shared/lambda/function.ts'
import {
  attachedAt,
  compareAssociations,
  type Difference,
  placesHeld,
  whyNotAttachable,
  whyNotWritable,
} from './associations.ts'
import type { Memory } from './memory.ts'
import { updateDistribution } from './updater.ts'
import type { EdgeContext, Next, View } from './view.ts'
import { usingRole } from './writes.ts'

// CloudFront's side of a release.

export const POLL = 15 * SECOND

/** The next distribution's update. None is begun if one of them could not be finished. */
export function editNext(
  { spec, observed }: EdgeContext,
  differences: Difference[],
  refine: (write: Write<Memory>, difference: Difference) => Write<Memory> = (write) => write,
): Next {
  const [difference] = differences
  const unwritable = differences.map((each) => whyNotWritable(each.distribution)).find(Boolean)
  if (unwritable || !difference) return unwritable
  const { distribution, edit, changes } = difference
  const version = edit.attach[0]?.version
  const write: Write<Memory> = {
    reason: version ? 'Associating' : 'Detaching',
    summary: version
      ? `Attach version ${version} of function ${spec.functionName} to distribution ${distribution.id}`
      : `Detach function ${spec.functionName} from distribution ${distribution.id}`,
    id: hash(changes),
    sets: changes,
    blameless: true,
    perform: (aws) => updateDistribution(aws, distribution, edit, observed.isShared(distribution.id)),
  }
  return act(refine(write, difference), { memory: { deployed: undefined } })
}

/** The next update towards the version that is wanted. CloudFront's refusal rejects it, unless it is a repair. */
export const associate = (view: View, target: Version, purpose: 'release' | 'repair') =>
  editNext(view, view.differences, (write, difference) => {
    function explain(error: unknown): never {
      if (!isAwsError(error) || error.code !== 'InvalidLambdaFunctionAssociation') throw error
      const cause = faultOf(view, target, difference, error)
      if (purpose === 'repair') throw Halt.stall('CloudFrontRefused', `${cause}. Correct that.`)
      throw new ReleaseFailure({ reason: 'CloudFrontRefused', cause })
    }
    const restores = purpose === 'repair' ? difference.changes : undefined
    const perform = (aws: Aws) => write.perform(aws).catch(explain)
    return usingRole(view, target.Role ?? '', { ...write, restores, perform })
  })

/**
 * CloudFront has one error code for many causes. This returns the cause if it is the version's fault. For one that is
 * transient, a permission or another function's fault, it throws.
 */
function faultOf({ observed }: View, target: Version, { distribution, edit }: Difference, error: AwsError) {
  const { detail } = error
  const [named = observed.functionArn] = /arn:[\w-]+:lambda:[\w-]+:\d+:function:[\w-]+/.exec(detail) ?? []
  const [role = target.Role] = /arn:[\w-]+:iam::\d+:role\/\S+/.exec(detail) ?? []
  if (/must be in an Active state/.test(detail)) {
    const message = `Waiting for CloudFront to find the function Active: ${detail}`
    throw Halt.wait('VersionPending', message, 5 * SECOND)
  }
  if (/Update the IAM policy/.test(detail)) throw Halt.stall('AccessDenied', detail)
  // CloudFront checks the whole configuration, other people's functions included.
  if (named !== observed.functionArn || role !== target.Role || edit.attach.length === 0) {
    const message = `Distribution ${distribution.id} takes no update until this is corrected: ${detail}`
    throw Halt.stall('DistributionRefused', message)
  }
  if (/must be assumable/.test(detail)) throw error
  return `CloudFront refused version ${target.Version} in distribution ${distribution.id}: ${withoutFullStop(detail)}`
}

/** Until a distribution is Deployed, each edge runs either the old configuration or the new. */
export function awaitDeployed({ spec, observed }: EdgeContext, reason = 'Deploying'): Next {
  const ids = observed.distributions.filter((each) => !each.deployed).map((each) => each.id)
  if (ids.length === 0) return undefined
  const message = `Waiting for CloudFront to deploy distribution ${ids.join(', ')}.`
  return wait(reason, message, Math.min(POLL, spec.interval), { progress: ids.join() })
}

/** Waits only until our own edit is deployed. A later deployment has our version both before and after. */
export const awaitOurEdit = (view: View, reason?: string): Next =>
  view.memory.deployed ? undefined : awaitDeployed(view, reason)

/** Attaches a version again in our slots that are empty, and in a rollback, in those that run another version. */
export function putBack(view: View, version: string, reason: 'Associating' | 'RollingBack') {
  const { spec, observed, mark, samePlaces } = view
  const places = placesHeld(observed, spec.associations ?? [], mark).filter((place) => {
    if (!observed.live || whyNotAttachable(observed, place)) return false
    const current = attachedAt(observed, place)
    return current ? reason === 'RollingBack' && current.version !== version : samePlaces
  })
  const differences = compareAssociations(observed, places, version, () => false)
  return editNext(view, differences, (write, { changes }) => ({
    ...write,
    reason,
    restores: changes.filter((change) => change.from === undefined),
  }))
}
