import * as z from 'zod'
import { region } from './common-spec.ts'

export const accountSpec = z.strictObject({
  roleArn: z
    .string()
    .regex(/^arn:[a-z-]+:iam::\d{12}:role\/.+$/, 'must be the ARN of an IAM role')
    .optional()
    .describe("The role to assume. Without one, the process's own identity is used."),
  externalId: z.string().optional().describe("The external id that the role's trust policy asks for."),
  accountId: z
    .string('must be twelve digits, in quotes: quote it')
    .regex(/^\d{12}$/, 'must be twelve digits')
    .optional()
    .describe('The account that the credentials must belong to, checked before any write. Quote it.'),
  region: region().optional().describe('The region of objects that name none.'),
  namespaces: z
    .array(z.string())
    .optional()
    .describe('The namespaces that may use this account, or "*" for all. By default, none.'),
})

export type AccountSpec = z.output<typeof accountSpec>

export const awsAccount = {
  name: 'AwsAccount',
  description: 'An AWS account that objects may act in, and the namespaces that may use it.',
  schema: accountSpec,
}
