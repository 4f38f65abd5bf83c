import type { CreateFunctionRequest, Lambda } from '@aws-sdk/client-lambda'
import { lambda } from '../../lambda/lambda.ts'
import { SECOND } from '../../time.ts'
import type { Properties } from '../template.ts'
import { until, type Work } from '../work.ts'
import { call, deleting, type Job, type Provider, typed } from './provider.ts'

const functions = (job: Job) => call<Lambda>(job.place.get(lambda).operations)

function settingsOf({ resource }: Job) {
  const { Code, Tags, ...settings } = typed(resource.properties)
  const { ZipFile, ...location } = (Code ?? {}) as Properties
  const code = { ...location, ZipFile: ZipFile ? Buffer.from(String(ZipFile)) : undefined }
  return { settings: settings as unknown as CreateFunctionRequest, code }
}

const idle = (job: Job, FunctionName = job.resource.physicalId): Work =>
  until(2 * SECOND, () => {
    const { State, LastUpdateStatus } = functions(job).getFunctionConfiguration({ FunctionName })
    return State !== 'Pending' && LastUpdateStatus !== 'InProgress'
  })

export const lambdaFunction: Provider = {
  *create(job) {
    const { settings, code } = settingsOf(job)
    const FunctionName = settings.FunctionName ?? job.generatedName
    const { FunctionArn } = functions(job).createFunction({
      ...settings,
      FunctionName,
      Code: code,
      Tags: { ...job.tags },
    })
    job.identify(FunctionName, { Arn: FunctionArn })
    yield* idle(job)
  },
  *update(job) {
    const { settings, code } = settingsOf(job)
    const FunctionName = job.resource.physicalId
    yield* idle(job)
    functions(job).updateFunctionConfiguration({ ...settings, FunctionName })
    yield* idle(job)
    functions(job).updateFunctionCode({ ...code, FunctionName })
    functions(job).tagResource({ Resource: String(job.resource.attributes.Arn), Tags: job.tags })
    yield* idle(job)
  },
  *delete(job) {
    yield 2 * SECOND
    deleting(() => functions(job).deleteFunction({ FunctionName: job.resource.physicalId }))
  },
}

export const lambdaVersion: Provider = {
  *create(job) {
    const { FunctionName, Description } = job.resource.properties as Record<string, string>
    yield* idle(job, FunctionName)
    const { FunctionArn, Version } = functions(job).publishVersion({ FunctionName, Description })
    job.identify(String(FunctionArn), { FunctionArn, Version })
    yield* idle(job)
  },
  *delete(job) {
    yield 2 * SECOND
    deleting(() => functions(job).deleteFunction({ FunctionName: job.resource.physicalId }))
  },
}
