import type { DefaultCacheBehavior, DistributionConfig } from '@aws-sdk/client-cloudfront'
import { fail } from '../service.ts'

type Behaviour = DefaultCacheBehavior & { PathPattern?: string }

export const behavioursOf = (config: DistributionConfig | undefined): Behaviour[] =>
  config?.DefaultCacheBehavior ? [config.DefaultCacheBehavior, ...(config.CacheBehaviors?.Items ?? [])] : []

export const lambdasOf = (behaviour: Behaviour) => behaviour.LambdaFunctionAssociations?.Items ?? []

/** The ARNs of the function versions that a configuration names. */
export const versionsIn = (config: DistributionConfig): string[] =>
  behavioursOf(config).flatMap((behaviour) =>
    lambdasOf(behaviour).map((each) => each.LambdaFunctionARN ?? ''),
  )

export function refuse(message: string): never {
  fail('InvalidLambdaFunctionAssociation', message)
}

const none = () => ({ Quantity: 0 })

function fillBehaviour<Given extends Behaviour>(behaviour: Given): Given {
  const Items = lambdasOf(behaviour).map((each) => ({ ...each, IncludeBody: each.IncludeBody ?? false }))
  return {
    TrustedSigners: { Enabled: false, Quantity: 0 },
    TrustedKeyGroups: { Enabled: false, Quantity: 0 },
    AllowedMethods: {
      Quantity: 2,
      Items: ['HEAD', 'GET'],
      CachedMethods: { Quantity: 2, Items: ['HEAD', 'GET'] },
    },
    SmoothStreaming: false,
    Compress: false,
    FunctionAssociations: none(),
    FieldLevelEncryptionId: '',
    ...behaviour,
    LambdaFunctionAssociations: Items.length > 0 ? { Quantity: Items.length, Items } : none(),
  }
}

export function withDefaults(config: DistributionConfig): DistributionConfig {
  const Items = config.CacheBehaviors?.Items?.map(fillBehaviour) ?? []
  return {
    Aliases: none(),
    DefaultRootObject: '',
    OriginGroups: none(),
    CustomErrorResponses: none(),
    Logging: { Enabled: false, IncludeCookies: false, Bucket: '', Prefix: '' },
    PriceClass: 'PriceClass_All',
    ViewerCertificate: { CloudFrontDefaultCertificate: true, MinimumProtocolVersion: 'TLSv1' },
    Restrictions: { GeoRestriction: { RestrictionType: 'none', Quantity: 0 } },
    WebACLId: '',
    HttpVersion: 'http2',
    IsIPV6Enabled: true,
    Staging: false,
    ...config,
    Comment: config.Comment ?? '',
    DefaultCacheBehavior: config.DefaultCacheBehavior && fillBehaviour(config.DefaultCacheBehavior),
    CacheBehaviors: Items.length > 0 ? { Quantity: Items.length, Items } : none(),
  }
}

/** What CloudFront can refuse without looking at any function. */
export function checkShape(config: DistributionConfig, updating: boolean): void {
  if (!config.DefaultCacheBehavior) fail('InvalidArgument', 'The parameter DefaultCacheBehavior is required.')
  checkQuantities(config)
  for (const behaviour of behavioursOf(config)) {
    if (updating && !behaviour.LambdaFunctionAssociations) {
      fail('InvalidArgument', 'The parameter Lambda function associations is required.')
    }
    checkEvents(behaviour)
  }
}

function checkQuantities(value: unknown): void {
  if (typeof value !== 'object' || value === null) return
  const { Quantity, Items = [] } = value as { Quantity?: number; Items?: unknown[] }
  if (Quantity !== undefined && Quantity !== Items.length) {
    fail('InconsistentQuantities', 'The value of Quantity and the size of Items do not match.')
  }
  Object.values(value).forEach(checkQuantities)
}

function checkEvents(behaviour: Behaviour): void {
  const lambdas = lambdasOf(behaviour)
  const functions = behaviour.FunctionAssociations?.Items ?? []
  const events = [...lambdas, ...functions].map((each) => each.EventType)
  const twice = events.find((event, index) => events.indexOf(event) < index)
  if (twice) {
    refuse(
      `The event type of a function association must be unique in the cache behavior. Event type ${twice} cannot be associated with two functions.`,
    )
  }
  if (functions.length > 0 && lambdas.some((each) => each.EventType?.startsWith('viewer'))) {
    refuse('A cache behavior cannot have both CloudFront Functions and Lambda@Edge on viewer events.')
  }
  if (lambdas.some((each) => each.IncludeBody && each.EventType?.endsWith('response'))) {
    refuse('The IncludeBody option can only be used with viewer-request or origin-request events.')
  }
}
