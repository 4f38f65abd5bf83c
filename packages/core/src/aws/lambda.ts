import { placeIn } from './arn.ts'
import type { Aws } from './aws.ts'
import type { Lambda } from './sdk/lambda.ts'
import type { Quota, Service } from './service.ts'

// GetFunction has a bucket of its own, so whatever it can answer is asked of it.
const OWN_QUOTAS: Record<string, Quota[]> = {
  GetFunction: [{ name: 'lambda:GetFunction', perSecond: 100, burst: 100 }],
  GetPolicy: [{ name: 'lambda:GetPolicy', perSecond: 15, burst: 15 }],
  Invoke: [],
}
const EVERYTHING_ELSE: Quota = { name: 'lambda', perSecond: 15, burst: 15 }

export const lambda: Service<Lambda> = {
  name: 'lambda',
  load: async () => (await import('./sdk/lambda.ts')).Lambda,
  quotas: (operation) => OWN_QUOTAS[operation] ?? [EVERYTHING_ELSE],
  action: (operation) => `lambda:${operation === 'Invoke' ? 'InvokeFunction' : operation}`,
  resource(input, region) {
    const name = String(input.FunctionName ?? input.Resource ?? '*')
    return name === '*' || name.startsWith('arn:') ? name : `arn:aws:lambda:${region}:*:function:${name}`
  },
}

/** For IAM statements. It takes in versions and aliases. */
export const ANY_FUNCTION = 'arn:*:lambda:*:*:function:*'

export interface Invocation {
  /** The type of the error, if the function failed. Its message may hold anything, and is left out. */
  error?: string
  /** It failed before its handler was called, and so would on any event. */
  unloadable?: boolean
  answer: string
}

const LOAD_ERROR = /^Runtime\.(ImportModuleError|UserCodeSyntaxError|HandlerNotFound|MalformedHandlerName)$/
/** Lambda gives these faults of an ES module no type of their own, so only Node's words tell them. */
const MODULE_ERROR =
  /Cannot find (module|package) '[^']*' imported from|\b(exports|module|require) is not defined/

/** Runs a function's code. That changes nothing that evenkeel keeps, so a check may do it. */
export async function invoke(aws: Aws, FunctionName: string, Payload: string): Promise<Invocation> {
  const there = aws.inRegion(placeIn(FunctionName).region ?? aws.region).for({ writer: {} })
  const output = await there.use(lambda).invoke({ FunctionName, Payload })
  const answer = output.Payload?.transformToString() ?? ''
  if (!output.FunctionError) return { answer }
  const [, error = 'an error'] = /"errorType" ?: ?"([\w.]{1,64})"/.exec(answer) ?? []
  return { error, unloadable: LOAD_ERROR.test(error) || MODULE_ERROR.test(answer), answer: '' }
}
