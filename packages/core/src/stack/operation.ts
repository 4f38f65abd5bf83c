import type { Aws } from '../aws/aws.ts'
import { firstFew } from '../engine/words.ts'
import type { Event } from './events.ts'
import { eventsOf, readBack } from './events.ts'
import { isStable, type LiveResource, NESTED } from './read.ts'

/** The stack's latest create, update or deletion, with any rollback that followed. */
export interface Operation {
  token?: string
  /** The newest event's id. */
  head: string
  /** The stack's status by its events, which may be ahead of DescribeStacks or behind it. */
  status: string
  /** The oldest first, with those of the nested stacks that are busy or have failed. */
  events: Event[]
  stackId: string
}

const isOwn = (event: Event) => event.physicalId === event.stackId
const isStart = (event: Event) =>
  isOwn(event) && /^(CREATE|UPDATE|DELETE|IMPORT|REVIEW)_IN_PROGRESS$/.test(event.status)
export const isSuccess = (status: string): boolean => /^(CREATE|UPDATE)_COMPLETE$/.test(status)
/** One failure makes CloudFormation give up on everything else that it was doing. */
const isNoise = ({ reason }: Event) => /^Resource (creation|update) cancelled/.test(reason)
const isFailure = (event: Event) => !isOwn(event) && event.status.endsWith('_FAILED') && !isNoise(event)

export async function readOperation(aws: Aws, stackId: string): Promise<Operation | undefined> {
  // A clean success says all that matters in its last event, however many came before.
  const isClean = (event: Event) => isOwn(event) && isSuccess(event.status) && !event.reason
  const own = (await readBack(aws, stackId, '', (event) => isStart(event) || isClean(event))).toReversed()
  const [first] = own
  if (!first) return undefined
  const events = await withNested(aws, own, first.updatedAt)
  return {
    stackId,
    // Which token a cancelled update's later events carry is not documented, so only the first is trusted.
    token: first.token,
    head: own.at(-1)?.id ?? '',
    status: own.findLast(isOwn)?.status ?? '',
    events: events.sort((a, b) => a.updatedAt - b.updatedAt),
  }
}

/** The id and path of each nested stack that these events are about. */
function nestedIn(events: Event[]): [id: string, path: string][] {
  const nested = events.filter((each) => each.type === NESTED && each.physicalId.startsWith('arn:'))
  return [...new Map(nested.map((each) => [each.physicalId, each.path]))]
}

async function withNested(aws: Aws, events: Event[], since: number): Promise<Event[]> {
  const telling = [...events.filter(isFailure), ...latest(events).filter(isUnderWay)]
  const children = nestedIn(telling).map(async ([id, path]) => {
    const isFirst = (event: Event) =>
      event.updatedAt < since || (isStart(event) && event.status === 'CREATE_IN_PROGRESS')
    const theirs = await readBack(aws, id, `${path}.`, isFirst)
    return withNested(aws, theirs.filter((each) => each.updatedAt >= since).reverse(), since)
  })
  return events.concat(...(await Promise.all(children)))
}

const isUnderWay = ({ status }: Event) => status.endsWith('_IN_PROGRESS')

/** The last word on each resource. */
const latest = (events: Event[]): Event[] => [
  ...new Map(events.filter((each) => !isOwn(each)).map((each) => [each.path, each])).values(),
]

/** A nested stack only repeats what its resources say. */
const innermost = (events: Event[]): Event[] =>
  events.filter(
    ({ type, path }) => type !== NESTED || !events.some((each) => each.path.startsWith(`${path}.`)),
  )

/** It is a first create, and was rolled back. */
export const isUndoneCreate = ({ events, status }: Operation): boolean =>
  events[0]?.status === 'CREATE_IN_PROGRESS' && status.startsWith('ROLLBACK_')

export const underWay = ({ events }: Operation): Event[] => innermost(latest(events).filter(isUnderWay))

export const countDone = ({ events }: Operation): number =>
  latest(events).filter((each) => each.status.endsWith('_COMPLETE') && !each.path.includes('.')).length

/** When CloudFormation started on a resource, by its own clock. */
export const startOf = ({ events }: Operation, { path }: Event): number =>
  events.find((each) => each.path === path)?.updatedAt ?? 0

export const describeFailure = ({ path, type, reason }: LiveResource): string =>
  `${path} (${type}): ${reason.replace(/\.$/, '')}`

/** The event at which a stack stopped going forward. */
const turnOf = (events: Event[], stackId: string) =>
  events.find((each) => each.stackId === stackId && isOwn(each) && /ROLLBACK|_FAILED$/.test(each.status))

function split({ events }: Operation): { forward: Event[]; back: Event[] } {
  const turned = new Set<string>()
  const halves = { forward: [] as Event[], back: [] as Event[] }
  for (const event of events) {
    if (isOwn(event) && /ROLLBACK|DELETE|_FAILED$/.test(event.status)) turned.add(event.stackId)
    halves[turned.has(event.stackId) ? 'back' : 'forward'].push(event)
  }
  return halves
}

export const failuresOf = (operation: Operation): Event[] =>
  innermost(split(operation).forward.filter(isFailure))

/** Why the operation failed, the earliest cause first. Nothing while it has not. */
export function rootCause(operation: Operation): string | undefined {
  const turn = turnOf(operation.events, operation.stackId)
  if (turn?.reason === 'User Initiated') return 'the update was cancelled'
  const failures = failuresOf(operation)
  if (failures.length > 0) return firstFew(failures.map(describeFailure), 3)
  // An error in a transform or an output is on no resource.
  return (
    turn && (turn.reason.replace(/\.*\s*(Rollback requested by user\.)?$/, '') || `it went to ${turn.status}`)
  )
}

/** What failed while rolling back. Only these may be skipped. */
export const rollbackFailures = (operation: Operation): Event[] =>
  innermost(
    latest(split(operation).back).filter((each) => isFailure(each) && each.status === 'UPDATE_FAILED'),
  )

/** What the clean-up after an update gave up on. CloudFormation forgets these. */
export function orphansOf({ events }: Operation): Event[] {
  const deletions = events.filter((each) => !isOwn(each) && each.status.startsWith('DELETE_'))
  const last = new Map(deletions.map((each) => [`${each.path} ${each.physicalId}`, each]))
  return innermost([...last.values()].filter(isFailure))
}

/** All that has happened to a stack's resources since it was last stable. Nothing if it never was. */
export async function readSinceStable(aws: Aws, stackId: string): Promise<Event[] | undefined> {
  const events: Event[] = []
  for await (const event of eventsOf(aws, stackId)) {
    if (isOwn(event) && isStable(event.status)) return withDescendants(aws, events, event.updatedAt)
    if (!isOwn(event)) events.push(event)
  }
  return undefined
}

async function withDescendants(aws: Aws, events: Event[], since: number): Promise<Event[]> {
  const children = nestedIn(events).map(async ([id, path]) => {
    const theirs = await readBack(aws, id, `${path}.`, (event) => event.updatedAt <= since)
    return withDescendants(
      aws,
      theirs.filter((each) => each.updatedAt > since && !isOwn(each)),
      since,
    )
  })
  return events.concat(...(await Promise.all(children)))
}

const HISTORY_PAGES = 20

/** The token of the latest successful operation whose token starts so, as far back as is worth reading. */
export async function findSuccess(aws: Aws, stackId: string, prefix: string): Promise<string | undefined> {
  for await (const event of eventsOf(aws, stackId, '', HISTORY_PAGES)) {
    if (isOwn(event) && isSuccess(event.status) && event.token?.startsWith(prefix)) return event.token
  }
  return undefined
}
