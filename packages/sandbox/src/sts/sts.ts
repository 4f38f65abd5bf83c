import type { STS } from '@aws-sdk/client-sts'
import { fail, type Operations, type SimulatedService } from '../service.ts'

/** Any role can be assumed. Its credentials lead to its account. */
export const sts: SimulatedService = {
  name: 'sts',
  signingName: 'sts',
  protocol: 'query',
  sdk: () => import('@aws-sdk/client-sts'),
  create(place) {
    const assume = ({ RoleArn, DurationSeconds = 3600 }: { RoleArn: string; DurationSeconds?: number }) => {
      const account =
        /^arn:aws:iam::(\d{12}):role\//.exec(RoleArn)?.[1] ?? fail('ValidationError', `${RoleArn} is invalid`)
      return {
        Credentials: {
          AccessKeyId: `ASIA${account}X${place.id(6)}`,
          SecretAccessKey: 'sandbox',
          SessionToken: 'sandbox',
          // Real time, because that is what the SDK compares it with.
          Expiration: new Date(Date.now() + DurationSeconds * 1000),
        },
      }
    }
    const operations: Operations<STS> = {
      getCallerIdentity: () => ({
        Account: place.account,
        Arn: place.globalArn('iam', 'user/sandbox'),
        UserId: 'SANDBOX',
      }),
      assumeRole: assume,
      assumeRoleWithWebIdentity: assume,
    }
    return { operations }
  },
}
