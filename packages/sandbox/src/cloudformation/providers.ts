import { cluster, service, taskDefinition } from './ecs-providers.ts'
import { distribution, lambdaFunction, lambdaVersion } from './edge-providers.ts'
import { failure, inert, type Provider } from './provider.ts'

const providers: Record<string, Provider> = {
  'AWS::CloudFront::Distribution': distribution,
  'AWS::ECS::Cluster': cluster,
  'AWS::ECS::Service': service,
  'AWS::ECS::TaskDefinition': taskDefinition,
  'AWS::Lambda::Function': lambdaFunction,
  'AWS::Lambda::Version': lambdaVersion,
  'Sandbox::Failure': failure,
}

export const providerOf = (type: string): Provider => providers[type] ?? inert
