/** The name, whether a request gave that or the ARN. */
export const lastPart = (nameOrArn: string): string => nameOrArn.split('/').at(-1) as string

/** A Describe call does not fail on what it cannot find, but lists it. */
export function lookUp<Found>(arns: string[], find: (arn: string) => Found | undefined) {
  const results = arns.map(find)
  return {
    found: results.filter((each) => each !== undefined),
    failures: arns.filter((_, index) => !results[index]).map((arn) => ({ arn, reason: 'MISSING' })),
  }
}
