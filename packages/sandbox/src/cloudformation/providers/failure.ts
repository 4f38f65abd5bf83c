import { Fault } from '../../service.ts'
import { SECOND } from '../../time.ts'
import type { Work } from '../work.ts'
import type { Job, Provider } from './provider.ts'

type Stage = 'Create' | 'Update' | 'Rollback' | 'Delete'

function* failOn(stage: Stage, { resource, previous }: Job): Work {
  // A rollback goes by the properties that it is undoing.
  const properties = stage === 'Rollback' && previous ? previous : resource.properties
  const { On = ['Create', 'Update'], Times = Number.POSITIVE_INFINITY, Seconds = 5, Message } = properties
  yield Number(Seconds) * SECOND
  if (![On].flat().includes(stage) || resource.failures.count >= Number(Times)) return
  resource.failures.count++
  throw new Fault('GeneralServiceException', String(Message ?? `${stage} failed, as the template asked.`))
}

/** `Sandbox::Failure`: fails `On` Create, Update, Rollback or Delete, after `Seconds`, so many `Times`. */
export const failure: Provider = {
  *create(job) {
    job.identify(job.generatedName)
    yield* failOn('Create', job)
  },
  update: (job) => failOn(job.rollingBack ? 'Rollback' : 'Update', job),
  delete: (job) => failOn('Delete', job),
}
