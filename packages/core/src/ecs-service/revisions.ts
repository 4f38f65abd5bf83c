import type { Aws } from '../aws/aws.ts'
import { allPages } from '../aws/paging.ts'
import { nameIn, readTraits } from '../ecs/read.ts'
import { ecs } from '../ecs/services.ts'
import { OWNER_TAG } from '../engine/marks.ts'
import { GROUP } from '../engine/object.ts'
import { hash } from '../hash.ts'
import { familyOf } from './records.ts'
import type { Spec } from './spec.ts'

export const CONTENT_TAG = `${GROUP}/content`
const SERVICE_TAG = `${GROUP}/service`

export interface Registrant {
  owner: string
  spec: Spec
}

/** The owner alone is not enough: one manifest applied to two clusters has one owner, and may have one family. */
export const signatureOf = ({ owner, spec }: Registrant): Record<string, string> => ({
  [OWNER_TAG]: owner,
  [SERVICE_TAG]: hash([nameIn(spec.cluster), spec.serviceName], 12),
})

/** How many of its revisions an object keeps registered, to pin by `taskDefinitionArn`. */
export const KEPT = 5
/** Each costs a call, and an adopted family may hold thousands. Ours are few and recent. */
const EXAMINED = 30

export interface OwnRevision {
  name: string
  sum?: string
}

/** The ACTIVE revisions that this object registered, the newest first. */
export async function readOwnRevisions(aws: Aws, by: Registrant, families: string[]): Promise<OwnRevision[]> {
  const examine = async (name: string) => {
    const { tags = {} } = (await readTraits(aws, name)) ?? {}
    const ours = Object.entries(signatureOf(by)).every(([key, value]) => tags[key] === value)
    return ours ? [{ name, sum: tags[CONTENT_TAG] }] : []
  }
  const listed = await Promise.all([...new Set(families)].map((family) => listNewest(aws, family)))
  return (await Promise.all(listed.flat().map(examine))).flat()
}

async function listNewest(aws: Aws, family: string): Promise<string[]> {
  let found = 0
  const names = await allPages(async (nextToken) => {
    const answer = await aws
      .use(ecs)
      .listTaskDefinitions({ familyPrefix: family, status: 'ACTIVE', sort: 'DESC', nextToken })
    const page = answer.taskDefinitionArns?.map(nameIn).filter((name) => familyOf(name) === family) ?? []
    found += page.length
    return [page, found < EXAMINED ? answer.nextToken : undefined]
  })
  return names.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })).slice(0, EXAMINED)
}

/** The oldest revision that is neither in use nor among the newest of the family in use. */
export function prunable(
  own: OwnRevision[],
  current: string,
  inUse: (string | undefined)[],
): string | undefined {
  const names = own.map(({ name }) => name)
  const recent = names.filter((name) => familyOf(name) === familyOf(current)).slice(0, KEPT)
  return names.findLast((name) => name !== current && !recent.includes(name) && !inUse.includes(name))
}
