import type { Role } from '../aws/connections.ts'
import { MINUTE } from '../clock.ts'
import { type AccountSpec, accountSpec } from './account.ts'
import type { Environment } from './environment.ts'
import type { Kind, Leftover } from './kind.ts'

export const SWEEP_INTERVAL = 5 * MINUTE

export interface Sweep {
  leftovers: (Leftover & { account: string })[]
  /** Why an account could not be swept. */
  errors: string[]
}

/** Runs each kind's sweep once in the process's own account and in every AwsAccount. Never rejects. */
export async function sweepAccounts(env: Environment, kinds: Kind[]): Promise<Sweep> {
  const { connections, host, installation, clock } = env
  const result: Sweep = { leftovers: [], errors: [] }
  const swept = new Set<string>()
  const sweepOne = async (account: AccountSpec) => {
    const reached = await connections.connect(account.region, account.roleArn ? (account as Role) : undefined)
    if (swept.has(reached.account) || (account.accountId ?? reached.account) !== reached.account) return
    const aws = reached.for({
      background: env.mode === 'continuous',
      writer: { guard: () => host.guardWrite?.() },
    })
    swept.add(aws.account)
    for (const kind of kinds) {
      const leftovers = (await kind.sweep?.({ aws, installation, clock })) ?? []
      result.leftovers.push(...leftovers.map((each) => ({ ...each, account: aws.account })))
    }
  }
  const declared = host.accounts().flatMap((each) => accountSpec.safeParse(each).data ?? [])
  const outcomes = await Promise.allSettled([{}, ...declared].map(sweepOne))
  for (const outcome of outcomes)
    if (outcome.status === 'rejected') result.errors.push(outcome.reason.message)
  return result
}
