import { Fault } from '../service.ts'
import type { Job } from './providers/provider.ts'
import type { Resource } from './resource.ts'
import type { Stack } from './stack.ts'
import type { Work } from './work.ts'

// How a stack hands one resource to its provider, and reports what came of it.

const EMBEDDED = 'Embedded'

/** A nested stack's failure, as its parent reports it. */
export const embedded = (child: Stack, outcome: string): Fault =>
  new Fault(EMBEDDED, `Embedded stack ${child.id} was not successfully ${outcome}: ${child.reason}`)

/** A stack's reason for failing. The space at the end is AWS's. */
export const failedTo = (verb: string, names: string[]): string =>
  `The following resource(s) failed to ${verb}: [${names.join(', ')}]. `

const reasonFor = ({ code, message }: Fault, token: string) =>
  code === EMBEDDED
    ? message
    : `Resource handler returned message: "${message}" (RequestToken: ${token}, HandlerErrorCode: ${code})`

export function jobFor(stack: Stack, resource: Resource): Job {
  const { place, name, tags } = stack
  return {
    place,
    resource,
    tags,
    generatedName: `${name.slice(0, 25)}-${resource.logicalId.slice(0, 25)}-${place.id(12).toUpperCase()}`,
    identify(physicalId, attributes = {}) {
      resource.physicalId = physicalId
      resource.attributes = attributes
      stack.mark(resource, resource.status, 'Resource creation Initiated')
    },
  }
}

/** Does the work between the resource's IN_PROGRESS event and its COMPLETE or FAILED one. */
export function* attempt(
  stack: Stack,
  resource: Resource,
  verb: 'CREATE' | 'UPDATE' | 'DELETE',
  work: Work,
  reason?: string,
): Work {
  stack.mark(resource, `${verb}_IN_PROGRESS`, reason)
  try {
    yield* work
  } catch (error) {
    if (error instanceof Fault) stack.mark(resource, `${verb}_FAILED`, reasonFor(error, stack.place.uuid()))
    throw error
  }
  stack.mark(resource, `${verb}_COMPLETE`)
}
