import type { Parameter } from '@aws-sdk/client-ssm'
import { placeIn } from './arn.ts'
import type { Aws } from './aws.ts'
import { isAwsError } from './errors.ts'
import type { IamStatement } from './iam.ts'
import { ssm } from './ssm.ts'

/** Only for `ssmParameterRef`. Whoever may use an identity can read all that this lists. */
export const PARAMETER_STORE_IAM: IamStatement[] = [
  { actions: ['ssm:GetParameters'], resources: ['arn:aws:ssm:*:*:parameter/LIST-THE-PARAMETERS-HERE'] },
  {
    actions: ['kms:Decrypt'],
    resources: ['arn:aws:kms:*:*:key/LIST-THE-SECURESTRING-KEYS-HERE'],
    condition: { StringLike: { 'kms:ViaService': 'ssm.*.amazonaws.com' } },
  },
]

const NAMES_A_CALL = 10

/** By name or ARN, perhaps with a version or a label. All who ask at one moment share calls. */
export const readParameter = (aws: Aws, name: string): Promise<Parameter | undefined> =>
  // The batch has no size, so that a name which a hundred objects ask for is still read once.
  aws.batch('parameters', name, Number.POSITIVE_INFINITY, async (names, shared) => {
    const calls = Array.from({ length: Math.ceil(names.length / NAMES_A_CALL) }, (_, index) =>
      read(shared, names.slice(index * NAMES_A_CALL, (index + 1) * NAMES_A_CALL)),
    )
    return (await Promise.all(calls)).flat()
  })

async function read(aws: Aws, Names: string[]): Promise<(Parameter | Error | undefined)[]> {
  try {
    const { Parameters = [] } = await aws.use(ssm).getParameters({ Names, WithDecryption: true })
    return Names.map((name) => Parameters.find((each) => answers(each, name, aws.account)))
  } catch (error) {
    if (Names.length === 1 || !isAwsError(error, 'denied', 'refused')) return Names.map(() => error as Error)
    // One name that is denied fails the whole call, and must neither stall other objects nor be shown to them.
    return (await Promise.all(Names.map((name) => read(aws, [name])))).flat()
  }
}

const bare = (name: string) => name.replace(/^\//, '')

/** The answer is sorted, and another account's parameter may have the name of one of ours. */
function answers({ Name = '', ARN = '', Selector = '' }: Parameter, asked: string, account: string): boolean {
  if (asked.startsWith('arn:')) return ARN + Selector === asked
  return bare(Name + Selector) === bare(asked) && (placeIn(ARN).account ?? account) === account
}
