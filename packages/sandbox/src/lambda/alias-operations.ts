import type { Lambda } from '@aws-sdk/client-lambda'
import type { Operations } from '../service.ts'
import { Alias } from './alias.ts'
import { checkExclusive, checkProvisionable } from './concurrency-operations.ts'
import { checkDescription, checkRevision, conflict, invalid, notFound, violation } from './errors.ts'
import { LATEST, type LambdaFunction, revisionId } from './function.ts'
import { pageOf } from './function-operations.ts'
import type { Shares } from './pool.ts'
import type { Registry } from './registry.ts'

function checkRouting(fn: LambdaFunction, version: string, weights: Shares): void {
  const main = fn.version(version).config
  const [extra, ...more] = Object.entries(weights)
  if (!extra) return
  const [other, weight] = extra
  if (more.length > 0) invalid('Number of items in AdditionalVersionWeights cannot be greater than 1')
  if (weight < 0 || weight > 1)
    violation('routingConfig.additionalVersionWeights', weight, 'be from 0.0 to 1.0')
  if (other === version) {
    invalid(
      `Invalid function version ${version}. Function version ${version} is already included in routing configuration.`,
    )
  }
  if (version === LATEST || other === LATEST) {
    invalid('$LATEST is not supported for an alias pointing to more than 1 version')
  }
  const { Role, DeadLetterConfig } = fn.version(other).config
  if (Role !== main.Role || DeadLetterConfig?.TargetArn !== main.DeadLetterConfig?.TargetArn) {
    invalid('The versions of a weighted alias must have the same role and dead-letter queue.')
  }
}

export function aliasOperations(registry: Registry): Operations<Lambda> {
  const { place } = registry
  return {
    createAlias({ FunctionName, Name, FunctionVersion, Description = '', RoutingConfig }) {
      const fn = registry.function(FunctionName)
      if (!/^(?!\d+$)[\w-]{1,128}$/.test(Name))
        violation('name', Name, 'satisfy the pattern of an alias name')
      if (fn.aliases.has(Name)) conflict(`Alias already exists: ${fn.arn}:${Name}`)
      const weights = RoutingConfig?.AdditionalVersionWeights ?? {}
      checkDescription(Description)
      checkRouting(fn, FunctionVersion, weights)
      const alias = new Alias(place, fn, Name, FunctionVersion, Description)
      alias.route(FunctionVersion, weights)
      fn.aliases.set(Name, alias)
      return alias.describe()
    },
    getAlias({ FunctionName, Name }) {
      const fn = registry.function(FunctionName)
      return fn.aliases.get(Name)?.describe() ?? notFound(`Cannot find alias arn: ${fn.arn}:${Name}`)
    },
    listAliases(input) {
      const all = [...registry.function(input.FunctionName).aliases.values()]
      const wanted = all.filter((alias) => alias.version === (input.FunctionVersion ?? alias.version))
      const [items, NextMarker] = pageOf(wanted, input)
      return { Aliases: items.map((alias) => alias.describe()), NextMarker }
    },
    updateAlias({ FunctionName, Name, FunctionVersion, Description, RoutingConfig, RevisionId }) {
      const fn = registry.function(FunctionName)
      const alias = fn.aliases.get(Name) ?? notFound(`Alias not found: ${fn.arn}:${Name}`)
      checkRevision(RevisionId, alias.revision)
      checkDescription(Description)
      const version = FunctionVersion ?? alias.version
      // A request without a routing configuration keeps the weights, even where they are Lambda's.
      const weights = RoutingConfig ? (RoutingConfig.AdditionalVersionWeights ?? {}) : alias.weights
      checkRouting(fn, version, weights)
      const changed = version !== alias.version || JSON.stringify(weights) !== JSON.stringify(alias.weights)
      const stillHeld = alias.holding && Object.keys(weights).length > 0
      if (stillHeld && (changed || place.is('lambdaRefusesEditsMidShift'))) {
        invalid('Invalid alias configuration for Provisioned Concurrency')
      }
      for (const each of alias.pool && changed ? [version, ...Object.keys(weights)] : []) {
        checkProvisionable(fn, each)
        checkExclusive(fn, Name, each)
      }
      if (changed) alias.route(version, weights)
      alias.description = Description ?? alias.description
      alias.revision = revisionId(place)
      return alias.describe(weights)
    },
    deleteAlias({ FunctionName, Name }) {
      const { aliases } = registry.function(FunctionName)
      aliases.get(Name)?.dropPool()
      aliases.delete(Name)
    },
  }
}
