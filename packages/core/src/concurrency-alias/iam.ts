import type { IamStatement } from '../aws/iam.ts'
import { alarmsIam } from '../canary/alarms.ts'
import { versionsIam } from '../lambda/prune.ts'
import { ANY_FUNCTION } from '../lambda/service.ts'

export const iam: IamStatement[] = [
  ...versionsIam,
  {
    actions: [
      'lambda:GetAlias',
      'lambda:CreateAlias',
      'lambda:UpdateAlias',
      'lambda:DeleteAlias',
      'lambda:GetProvisionedConcurrencyConfig',
      'lambda:PutProvisionedConcurrencyConfig',
      'lambda:DeleteProvisionedConcurrencyConfig',
    ],
    resources: [ANY_FUNCTION],
  },
  { actions: ['lambda:GetAccountSettings'] },
  alarmsIam,
]
