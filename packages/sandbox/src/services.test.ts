import { APIGateway } from '@aws-sdk/client-api-gateway'
import { ApiGatewayV2 } from '@aws-sdk/client-apigatewayv2'
import { CloudFormation } from '@aws-sdk/client-cloudformation'
import { CloudFront } from '@aws-sdk/client-cloudfront'
import { CloudWatch } from '@aws-sdk/client-cloudwatch'
import { ECR } from '@aws-sdk/client-ecr'
import { ECS } from '@aws-sdk/client-ecs'
import { Lambda } from '@aws-sdk/client-lambda'
import { STS } from '@aws-sdk/client-sts'
import { expect, test } from 'vitest'
import { createWorld, MINUTE } from '../../../test/support/index.ts'

test.each([
  ['getApiKeys', APIGateway],
  ['getDomainNames', ApiGatewayV2],
  ['listExports', CloudFormation],
  ['listCachePolicies', CloudFront],
  ['listDashboards', CloudWatch],
  ['describeRegistry', ECR],
  ['listAccountSettings', ECS],
  ['listLayers', Lambda],
  ['getSessionToken', STS],
])('%s says that it is not simulated', async (operation, Client) => {
  const world = await createWorld()
  await expect(world.client(Client)[operation]({})).rejects.toMatchObject({ name: 'NotSimulated' })
})

test('what is serving can be read over HTTP, region by region', async () => {
  const world = await createWorld()
  const view = async (path) => (await fetch(`${world.sandbox.url}/_sandbox/${path}`)).json()
  const Resources = { Jobs: { Type: 'AWS::SQS::Queue', Properties: { DelaySeconds: 1 } } }
  const aws = world.client(CloudFormation, { region: 'eu-west-1' })
  await aws.createStack({ StackName: 'shop', TemplateBody: JSON.stringify({ Resources }) })
  await world.clock.advance(MINUTE)
  expect(await view('cloudformation/serving?stack=shop&region=eu-west-1')).toEqual({
    Jobs: { DelaySeconds: 1 },
  })
  expect(await view('cloudformation/serving?stack=shop')).toBeNull()
})

test.each(['apigateway', 'apigatewayv2', 'cloudfront', 'lambda'])(
  'the view of what %s does not have is null',
  async (service) => {
    const { sandbox } = await createWorld()
    const response = await fetch(`${sandbox.url}/_sandbox/${service}/serving?apiId=absent&id=absent`)
    expect(await response.json()).toBeNull()
  },
)
