import { randomBytes } from 'node:crypto'
import { STS } from '@aws-sdk/client-sts'
import { apply, type Options, plan, remove } from '@evenkeel/core'
import { Command, Option } from 'commander'
import { type Flags, scenarios, type Trial } from './scenarios.ts'

const flags = new Command('npm run verify-aws --')
  .description(
    'Runs the main scenarios against the account of your credentials, and deletes what it made. This costs money.',
  )
  .requiredOption('--account <id>', 'the id of that account, to show that you mean it')
  .option('--role <arn>', 'a role that lambda.amazonaws.com and edgelambda.amazonaws.com may assume')
  .option('--subnet <id>', 'a public subnet, for ECS tasks')
  .option('--image <image>', 'an image that keeps running')
  .option('--crashing-image <image>', 'an image that exits')
  .addOption(new Option('--only <kind>', "run one kind's scenario").choices(Object.keys(scenarios)))
  .option('--quota-scale <n>', 'multiply the quotas that evenkeel assumes', Number)
  .parse()
  .opts<Flags & { only?: string; quotaScale?: number }>()

const { Account } = await new STS().getCallerIdentity({})
if (Account !== flags.account) {
  console.error(`Your credentials belong to account ${Account}, not ${flags.account}. Nothing was done.`)
  process.exit(1)
}

const interrupted = new AbortController()
process.once('SIGINT', () => interrupted.abort(new Error('Interrupted. Cleaning up.')))
const options: Options = { installation: 'verify', quotaScale: flags.quotaScale, timeout: 3_600_000 }
const name = `evenkeel-verify-${randomBytes(3).toString('hex')}`

async function run(kind: string, scenario: (trial: Trial) => Promise<void>): Promise<void> {
  const cleanUps: (() => Promise<unknown>)[] = []
  const declared = new Set<string>()
  const failed = (error: Error) => {
    console.log(`${kind}: FAILED: ${error.message}`)
    process.exitCode = 1
  }
  const release: Trial['release'] = async (what, object, expected = 'done') => {
    if (!declared.has(object.kind)) {
      cleanUps.push(async () => {
        const { result, objects } = await remove(object, options)
        if (result !== 'done') throw new Error(`${name} is left over: ${objects[0]?.message}`)
      })
      declared.add(object.kind)
    }
    const { result, objects } = await apply(object, { ...options, signal: interrupted.signal })
    if (result !== expected) throw new Error(`${what}: ${result}: ${objects[0]?.message}`)
    if (expected === 'done') {
      // A default that AWS fills in, and that we did not foresee, shows here.
      const again = await plan(object, options)
      if (again.result !== 'unchanged') {
        throw new Error(`${what}: still differs: ${JSON.stringify(again.objects[0])}`)
      }
    }
    console.log(`${kind}: ${what}: ${objects[0]?.message}`)
    return objects[0]?.outputs ?? {}
  }
  await scenario({ name, flags, release, afterwards: (cleanUp) => cleanUps.push(cleanUp) }).catch(failed)
  for (const cleanUp of cleanUps.reverse()) await cleanUp().catch(failed)
}

console.log(`Everything that this makes in ${Account} is named ${name}.`)
for (const [kind, { needs, scenario }] of Object.entries(scenarios)) {
  if (interrupted.signal.aborted) break
  if (flags.only && flags.only !== kind) continue
  const missing = needs
    .filter((flag) => !flags[flag])
    .map((flag) => `--${flag.replace(/[A-Z]/, '-$&').toLowerCase()}`)
  if (missing.length > 0) console.log(`${kind}: NOT RUN: it needs ${missing.join(', ')}`)
  else await run(kind, scenario)
}
console.log(
  'An edge function outlives its replicas. In a few hours, run: evenkeel sweep --installation verify',
)
