import { APIGateway } from '@aws-sdk/client-api-gateway'
import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { CloudFront } from '@aws-sdk/client-cloudfront'
import { ECS } from '@aws-sdk/client-ecs'
import { Lambda } from '@aws-sdk/client-lambda'
import { kinds } from '@evenkeel/core/hosting'
import { expect, onTestFinished, test } from 'vitest'
import { scenarios } from '../scripts/verify-aws/scenarios.ts'
import { evenkeel, ROOT, run } from './support/command.ts'
import { openLiveWorld } from './support/live.ts'

test('every kind has a scenario', () => {
  expect(Object.keys(scenarios).sort()).toEqual(kinds.map(({ name }) => name).sort())
})

test('the real-account command checks the account, runs every scenario, and leaves nothing, in the sandbox', async () => {
  const world = await openLiveWorld({ speed: 100_000 })
  onTestFinished(world.close)
  const verify = (flags) =>
    run(process.execPath, ['--import', 'tsx', 'scripts/verify-aws/main.ts', ...flags.split(' ')], {
      env: world.env,
      cwd: ROOT,
    })
  expect([(await verify('--account 999999999999')).status, world.writes()]).toEqual([1, []])

  const { status, stdout, stderr } = await verify(
    '--account 123456789012 --role arn:aws:iam::123456789012:role/edge --subnet subnet-1 --image a/b:v1 --crashing-image a/b:crash --quota-scale 1000',
  )
  expect({ status, stderr, trouble: stdout.match(/.*(FAILED|NOT RUN).*/g) }).toEqual({
    status: 0,
    stderr: '',
    trouble: null,
  })
  expect((await evenkeel(['sweep', '--installation', 'verify'], world)).stdout).toContain('0 still pending')
  expect([
    (await world.client(APIGateway).getRestApis({})).items,
    (await world.client(ECS).listClusters({})).clusterArns,
    (await world.client(ECS).listTaskDefinitions({})).taskDefinitionArns,
    (await world.client(Lambda).listFunctions({})).Functions,
    (await world.client(CloudFront).listDistributions({})).DistributionList.Items ?? [],
    (await world.client(CloudFormation).describeStacks({})).Stacks,
  ]).toEqual([[], [], [], [], [], []])
})
