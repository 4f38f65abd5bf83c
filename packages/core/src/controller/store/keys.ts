import { kindNamed } from '../../kinds/index.ts'
import type { Leader } from '../../model/kind.ts'
import { keyOf, type ObjectRef } from '../../model/object.ts'
import type { Managed } from '../managed.ts'
import { sealedIn } from '../secrets/sealed.ts'
import { dependenciesOf, identityOf, resourcesReadBy } from './relations.ts'

/** An object's keys in the index of who waits for whom. A resource is filed by its first field, and `keeps` decides. */
export const LINKS = {
  needs: (ref: ObjectRef) => `needs ${keyOf(ref)}`,
  reads: (namespace: string, { kind, fields }: Leader) => `reads ${fieldKey(namespace, kind, fields)}`,
  keeps: (namespace: string, { kind, fields }: Leader) => `keeps ${fieldKey(namespace, kind, fields)}`,
}

const fieldKey = (namespace: string, kind: string, fields: Leader['fields']) =>
  `${namespace}/${kind} ${JSON.stringify(Object.entries(fields)[0])}`

/** Each of the object's identity fields by itself, as it resolved and as it was written. */
export const namesOf = (object: Managed): Leader[] =>
  (kindNamed(object.kind)?.identity ?? []).flatMap((name) =>
    [...new Set([identityOf(object)[name], object.spec[name]])].map((value) => ({
      kind: object.kind,
      fields: { [name]: value },
    })),
  )

export const linksOf = (object: Managed): string[] => [
  ...dependenciesOf(object).map(LINKS.needs),
  ...resourcesReadBy(object).map((resource) => LINKS.reads(object.namespace, resource)),
  ...namesOf(object).map((resource) => LINKS.keeps(object.namespace, resource)),
]

/** An object's keys in the index of its kind. */
export const PLACES = {
  at: (resource: string) => `at ${resource}`,
  hidden: 'hidden',
  new: 'new',
  shares: (name: string) => `shares ${name}`,
  sharesAny: 'shares',
}

export function placesOf(object: Managed): string[] {
  const { spec, status, deleting } = object
  const target = status?.memory?.target
  const shared = kindNamed(object.kind)?.shares?.({
    spec,
    identity: identityOf(object),
    history: status?.history,
  })
  return [
    ...(target ? [PLACES.at(target.resource)] : []),
    ...(target && sealedIn([target.resource, target.account, target.region]).length > 0
      ? [PLACES.hidden]
      : []),
    ...(target || deleting ? [] : [PLACES.new]),
    // A variable or a Secret may stand for any name.
    ...new Set(shared?.map((name) => (name.includes('$(') ? PLACES.sharesAny : PLACES.shares(name)))),
  ].map((place) => `${object.kind} ${place}`)
}
