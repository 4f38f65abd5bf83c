import type { Lambda } from '@aws-sdk/client-lambda'
import { isEmpty, sum } from '../collections.ts'
import { fail, type Operations } from '../service.ts'
import { invalid, notFound, violation } from './errors.ts'
import { LATEST, type LambdaFunction } from './function.ts'
import { pageOf } from './paging.ts'
import { Pool } from './pool.ts'
import type { Registry } from './registry.ts'
import { checkExclusive, checkProvisionable } from './version-rules.ts'

/** What an account must leave unreserved. */
const FLOOR = 100

const WEIGHTS_IN_THE_WAY = 'Alias with weights can not be used with Provisioned Concurrency'

const provisioned = (fn: LambdaFunction, except?: string) =>
  sum([...fn.pools].map(([qualifier, pool]) => (qualifier === except ? 0 : pool.requested)))

/** What a function takes from the account. */
const claimOf = (fn: LambdaFunction) => fn.reserved ?? provisioned(fn)

/** Provisioned and reserved concurrency. */
export function concurrencyOperations(registry: Registry): Operations<Lambda> {
  const { place } = registry
  const unreserved = () => registry.concurrencyLimit - sum([...registry.functions.values()].map(claimOf))
  const checkAccount = (fn: LambdaFunction, claim: number, what: string) => {
    const free = unreserved() + claimOf(fn)
    const floor = Math.min(FLOOR, registry.concurrencyLimit)
    if (claim > free) {
      invalid(`Specified ${what} for function is greater than account's unreserved concurrency [${free}].`)
    }
    if (free - claim < floor) {
      invalid(
        `Specified ${what} for function decreases account's UnreservedConcurrentExecution below its minimum value of [${floor}].`,
      )
    }
  }
  const published = ({ FunctionName, Qualifier }: { FunctionName: string; Qualifier: string }) => {
    const fn = registry.function(FunctionName)
    if (Qualifier === LATEST) {
      invalid('The function resource provided must be an alias or a published version.')
    }
    if (!fn.aliases.has(Qualifier) && !fn.versions.has(Qualifier)) {
      notFound(`Cannot find alias arn: ${fn.arn}:${Qualifier}`)
    }
    return fn
  }

  return {
    putProvisionedConcurrencyConfig({ FunctionName, Qualifier, ProvisionedConcurrentExecutions: count }) {
      if (count < 1) {
        violation('provisionedConcurrentExecutions', count, 'have value greater than or equal to 1')
      }
      const fn = registry.function(FunctionName)
      const alias = fn.aliases.get(Qualifier)
      const version = alias?.version ?? Qualifier
      checkProvisionable(fn, version)
      if (!isEmpty(alias?.weights)) {
        invalid(WEIGHTS_IN_THE_WAY)
      }
      checkExclusive(fn, Qualifier, version)
      const total = provisioned(fn, Qualifier) + count
      if (fn.reserved === undefined) checkAccount(fn, total, 'ConcurrentExecutions')
      else if (total > fn.reserved) {
        invalid(
          'Requested Provisioned Concurrency should not be greater than the reservedConcurrentExecution for function',
        )
      }
      const pool = fn.pools.get(Qualifier) ?? new Pool(place, fn, registry.timing, alias)
      fn.pools.set(Qualifier, pool)
      pool.allocate({ [version]: 1 }, count)
      return pool.describe()
    },
    getProvisionedConcurrencyConfig: (input) =>
      published(input).pools.get(input.Qualifier)?.describe() ??
      fail(
        'ProvisionedConcurrencyConfigNotFoundException',
        'No Provisioned Concurrency Config found for this function',
      ),
    listProvisionedConcurrencyConfigs(input) {
      const fn = registry.function(input.FunctionName)
      const [items, NextMarker] = pageOf([...fn.pools], input)
      const configs = items.map(([name, pool]) => ({ FunctionArn: `${fn.arn}:${name}`, ...pool.describe() }))
      return { ProvisionedConcurrencyConfigs: configs, NextMarker }
    },
    deleteProvisionedConcurrencyConfig(input) {
      const fn = published(input)
      const alias = fn.aliases.get(input.Qualifier)
      if (alias?.holding && place.is('lambdaRefusesEditsMidShift')) {
        invalid(WEIGHTS_IN_THE_WAY)
      }
      alias?.dropPool()
      fn.pools.delete(input.Qualifier)
    },

    putFunctionConcurrency({ FunctionName, ReservedConcurrentExecutions: count }) {
      const fn = registry.function(FunctionName)
      if (count < provisioned(fn)) {
        invalid(
          ` ReservedConcurrentExecutions  ${count} should not be lower than function's total provisioned concurrency [${provisioned(fn)}].`,
        )
      }
      checkAccount(fn, count, 'ReservedConcurrentExecutions')
      fn.reserved = count
      return { ReservedConcurrentExecutions: count }
    },
    getFunctionConcurrency: ({ FunctionName }) => ({
      ReservedConcurrentExecutions: registry.function(FunctionName).reserved,
    }),
    deleteFunctionConcurrency({ FunctionName }) {
      registry.function(FunctionName).reserved = undefined
    },
    getAccountSettings: () => ({
      AccountLimit: {
        ConcurrentExecutions: registry.concurrencyLimit,
        UnreservedConcurrentExecutions: unreserved(),
      },
      AccountUsage: { FunctionCount: registry.functions.size },
    }),
  }
}
