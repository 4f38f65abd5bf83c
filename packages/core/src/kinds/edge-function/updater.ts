import type { Aws } from '../../aws/aws.ts'
import { NotYet } from '../../aws/budget.ts'
import { isAwsError } from '../../aws/errors.ts'
import { SECOND } from '../../clock.ts'
import { same } from '../../hash.ts'
import { Halt } from '../../model/halt.ts'
import { type Behaviour, type Distribution, readDistribution } from '../shared/cloudfront/distribution.ts'
import { cloudfront } from '../shared/cloudfront/service.ts'
import { behaviourFor, type Edit, whyNotAttachable, whyNotWritable } from './associations.ts'

/** How long an edit waits for other objects' edits of the same distribution. */
const WINDOW = SECOND / 2
/** Between our updates of a distribution that is still deploying. Three in a minute can be throttled. */
const PACE = 30 * SECOND
const ETAG_ATTEMPTS = 3

interface Request {
  aws: Aws
  edit: Edit
}

/** Makes the edit, in one UpdateDistribution with those that other objects want at the same moment. */
export async function updateDistribution(aws: Aws, seen: Distribution, edit: Edit, shared: boolean) {
  const { id } = seen
  const updater = aws.keep(`updater ${id}`, () => new Updater(id))
  const request = { aws, edit }
  if (!shared) {
    const [error] = await updater.inTurn([request], seen)
    if (error) throw error
    return
  }
  await aws.gather(`edits of ${id}`, request, WINDOW, (batch) => updater.inTurn(batch))
}

class Updater {
  private updatedAt = Number.NEGATIVE_INFINITY
  private last: Promise<unknown> = Promise.resolve()

  constructor(private readonly id: string) {}

  inTurn(batch: readonly Request[], seen?: Distribution): Promise<unknown[]> {
    const outcomes = this.last.then(() => this.serve(batch, seen))
    this.last = outcomes
    return outcomes
  }

  /** An error or nothing, for each request. The first try may go by what was `seen`, because its ETag guards it. */
  private async serve(batch: readonly Request[], seen?: Distribution): Promise<unknown[]> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.send(batch, attempt === 1 ? seen : undefined)
      } catch (error) {
        // The old body must never go out under a new ETag, so this starts again from the read.
        if (isAwsError(error, 'conflict') && attempt < ETAG_ATTEMPTS) continue
        if (!isAwsError(error, 'refused') || batch.length === 1) return batch.map(() => error)
        // CloudFront refuses the whole, and one bad function must not fail its neighbours.
        const half = Math.ceil(batch.length / 2)
        return [...(await this.serve(batch.slice(0, half))), ...(await this.serve(batch.slice(half)))]
      }
    }
  }

  private async send(batch: readonly Request[], seen?: Distribution): Promise<unknown[]> {
    const { aws } = batch[0] as Request
    const live = seen ?? (await readDistribution(aws, this.id))
    // The next step finds it gone, and knows what that means for its object.
    if (!live) return batch.map(() => undefined)
    const early = live.deployed ? 0 : this.updatedAt + PACE - aws.clock.now()
    if (early > 0) throw new NotYet('UpdateDistribution', early)
    const obstacle = whyNotWritable(live)
    if (obstacle) throw new Halt(obstacle)

    let edited = live
    const outcomes = batch.map(({ edit }) => {
      try {
        edited = withEdit(edited, edit)
        return undefined
      } catch (error) {
        return error
      }
    })
    if (!same(edited.config, live.config)) await this.write(aws, edited)
    return outcomes
  }

  private async write(aws: Aws, { id, etag, config, deployed }: Distribution): Promise<void> {
    try {
      await aws.use(cloudfront).updateDistribution({ Id: id, IfMatch: etag, DistributionConfig: config })
      this.updatedAt = aws.clock.now()
    } catch (error) {
      // That CloudFront always takes an update during a deployment is not documented.
      if (deployed || !isAwsError(error, 'refused') || error.code === 'InvalidLambdaFunctionAssociation') {
        throw error
      }
      const message = `Distribution ${id} took no update while it was deploying: ${error.detail}`
      throw Halt.wait('DistributionBusy', message)
    }
  }
}

/** The distribution with this edit and no other change. Throws `Halt`. */
function withEdit(distribution: Distribution, { functionArn, attach, detach }: Edit): Distribution {
  const config = structuredClone(distribution.config)
  for (const place of detach) {
    const behaviour = behaviourFor(config, place)
    const kept = lambdasOf(behaviour).filter(
      (each) => each.EventType !== place.eventType || !each.LambdaFunctionARN?.startsWith(`${functionArn}:`),
    )
    if (behaviour) setLambdas(behaviour, kept)
  }
  for (const place of attach) {
    const obstacle = whyNotAttachable({ functionArn, distributions: [distribution] }, place)
    if (obstacle) throw new Halt(obstacle)
    const behaviour = behaviourFor(config, place) as Behaviour
    const items = lambdasOf(behaviour)
    const index = items.findIndex((each) => each.EventType === place.eventType)
    items[index < 0 ? items.length : index] = {
      LambdaFunctionARN: `${functionArn}:${place.version}`,
      EventType: place.eventType,
      IncludeBody: place.includeBody ?? false,
    }
    setLambdas(behaviour, items)
  }
  return { ...distribution, config }
}

const lambdasOf = (behaviour: Behaviour | undefined) => behaviour?.LambdaFunctionAssociations?.Items ?? []

/** CloudFront wants an empty list as a Quantity of 0 with no Items, and refuses to do without the element. */
function setLambdas(behaviour: Behaviour, items: ReturnType<typeof lambdasOf>): void {
  behaviour.LambdaFunctionAssociations = {
    Quantity: items.length,
    Items: items.length > 0 ? items : undefined,
  }
}
