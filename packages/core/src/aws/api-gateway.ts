import type { APIGateway } from './sdk/api-gateway.ts'
import type { ApiGatewayV2 } from './sdk/apigatewayv2.ts'
import type { Quota, Service } from './service.ts'

// Whether the two generations share their quotas is not documented, so we assume that they do.
const EVERYTHING: Quota = { name: 'apigateway', perSecond: 10, burst: 40 }
const NARROWER: Record<string, Quota> = {
  CreateDeployment: { name: 'apigateway:CreateDeployment', perSecond: 1 / 5, burst: 1 },
  GetResources: { name: 'apigateway:GetResources', perSecond: 5 / 2, burst: 5 },
}

/** API Gateway's IAM actions are HTTP verbs. */
const VERBS: Record<string, string> = {
  Create: 'POST',
  Update: 'PATCH',
  Delete: 'DELETE',
  Untag: 'DELETE',
  Flush: 'DELETE',
}

/** The one call that names no API reads the account. */
const pathOf = (collection: string, { restApiId, ApiId = restApiId }: Record<string, unknown>) =>
  ApiId ? `/${collection}/${ApiId}*` : '/account'

const shared = (collection: string, tagVerb: string) => ({
  name: 'apigateway',
  quotas: (operation: string) => [NARROWER[operation] ?? [], EVERYTHING].flat(),
  action(operation: string) {
    const verb = /^[A-Z][a-z]+/.exec(operation)?.[0] ?? ''
    return `apigateway:${verb === 'Tag' ? tagVerb : (VERBS[verb] ?? 'GET')}`
  },
  resource: (input: Record<string, unknown>, region: string) =>
    String(
      input.resourceArn ?? input.ResourceArn ?? `arn:aws:apigateway:${region}::${pathOf(collection, input)}`,
    ),
})

export const apiGateway: Service<APIGateway> = {
  ...shared('restapis', 'PUT'),
  load: async () => (await import('./sdk/api-gateway.ts')).APIGateway,
}

export const apiGatewayV2: Service<ApiGatewayV2> = {
  ...shared('apis', 'POST'),
  load: async () => (await import('./sdk/apigatewayv2.ts')).ApiGatewayV2,
}
