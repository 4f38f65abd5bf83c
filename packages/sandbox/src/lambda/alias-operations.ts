import { isDeepStrictEqual } from 'node:util'
import type { Lambda } from '@aws-sdk/client-lambda'
import { isEmpty } from '../collections.ts'
import type { Operations } from '../service.ts'
import { Alias } from './alias.ts'
import { checkDescription, checkRevision, conflict, invalid, notFound, violation } from './errors.ts'
import { pageOf } from './paging.ts'
import type { Registry } from './registry.ts'
import { checkExclusive, checkProvisionable, checkRouting } from './version-rules.ts'

export function aliasOperations(registry: Registry): Operations<Lambda> {
  const { place } = registry
  return {
    createAlias({ FunctionName, Name, FunctionVersion, Description = '', RoutingConfig }) {
      const fn = registry.function(FunctionName)
      if (!/^(?!\d+$)[\w-]{1,128}$/.test(Name)) {
        violation('name', Name, 'satisfy the pattern of an alias name')
      }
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
      const changed = version !== alias.version || !isDeepStrictEqual(weights, alias.weights)
      const stillHeld = alias.holding && !isEmpty(weights)
      if (stillHeld && (changed || place.is('lambdaRefusesEditsMidShift'))) {
        invalid('Invalid alias configuration for Provisioned Concurrency')
      }
      if (changed && alias.pool) {
        for (const each of [version, ...Object.keys(weights)]) {
          checkProvisionable(fn, each)
          checkExclusive(fn, Name, each)
        }
      }
      if (changed) alias.route(version, weights)
      alias.description = Description ?? alias.description
      alias.revision = place.uuid()
      return alias.describe(weights)
    },
    deleteAlias({ FunctionName, Name }) {
      const { aliases } = registry.function(FunctionName)
      aliases.get(Name)?.dropPool()
      aliases.delete(Name)
    },
  }
}
