import { ENGINE_IAM, type IamStatement, kinds } from '@evenkeel/core/hosting'
import { fileNameOf, toJson } from '../schemas.ts'

/** A role that does not exist, so that the policy is safe even if nobody edits it. */
const listed = (what: string) => [`arn:aws:iam::111122223333:role/LIST-${what}-HERE`]

function policyOf(statements: IamStatement[]) {
  const Statement = statements.flatMap(({ actions, resources = ['*'], condition }) =>
    [
      {
        Action: actions.filter((action) => action === 'iam:PassRole'),
        Resource: listed('THE-ROLES-TO-PASS'),
      },
      {
        Action: actions.filter((action) => action === 'sts:AssumeRole'),
        Resource: listed('THE-AWSACCOUNT-ROLES'),
      },
      { Action: actions.filter((action) => !/:(Pass|Assume)Role$/.test(action)), Resource: resources },
    ]
      .filter(({ Action }) => Action.length > 0)
      .map((statement) => ({ Effect: 'Allow', ...statement, Condition: condition })),
  )
  return toJson({ Version: '2012-10-17', Statement })
}

export default async () => ({
  'deploy/iam/common.json': policyOf(ENGINE_IAM),
  ...Object.fromEntries(kinds.map((kind) => [`deploy/iam/${fileNameOf(kind)}.json`, policyOf(kind.iam)])),
})
