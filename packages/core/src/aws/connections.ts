import type { AwsCredentialIdentity, AwsCredentialIdentityProvider } from '@smithy/types'
import { type Clock, held } from '../clock.ts'
import { lru } from '../lru.ts'
import { Budget } from './budget.ts'
import { AwsError } from './errors.ts'
import type { Quota, Service } from './service.ts'
import { keyOfSession, openSession, type Role } from './sessions.ts'
import { sts } from './sts.ts'
import { type Call, Transport, type TransportOptions } from './transport.ts'

export interface AwsOptions {
  /** A profile in AWS's shared files. Its credentials win over the environment's. By default, `AWS_PROFILE`. */
  profile?: string
  /** By default, the SDK's standard chain. */
  credentials?: AwsCredentialIdentity | AwsCredentialIdentityProvider
  /** For objects that name no region. By default, the SDK's standard chain. */
  region?: string
  /** By default AWS's own, or `AWS_ENDPOINT_URL`. */
  endpoint?: string
  /** Multiplies the AWS quotas that evenkeel assumes. */
  quotaScale?: number
  /** The deadline of each request, in milliseconds. 30 seconds by default. */
  requestTimeout?: number
}

/** One set of credentials, and the account that they turned out to belong to. */
export interface Identity {
  key: string
  account: string
  partition: string
  credentials: AwsCredentialIdentityProvider
  /** Set for a role that an object has gone on to assume: who assumed it, and which calls it is for. */
  delegation?: { source: Identity; covers?(call: Call): boolean }
}

/** Everything that outlives a reconcile: clients, credentials, budgets and shared reads. */
export class Connections {
  readonly clock: Clock
  readonly transport: Transport
  private readonly kept = lru<object>(5000)
  /** Apart from the rest, so that many namespaces cost neither more calls to STS nor unbounded memory. */
  private readonly sessions = lru<Promise<AwsCredentialIdentityProvider>>(10_000)
  private readonly clients = lru<Map<object, Promise<unknown>>>(250)
  private readonly budgets = new Map<string, Budget>()

  constructor(private readonly options: AwsOptions & TransportOptions) {
    this.clock = options.clock
    this.transport = new Transport(options)
  }

  get endpoint(): string | undefined {
    return this.options.endpoint ?? (process.env.AWS_ENDPOINT_URL || undefined)
  }

  /** Who we are with this role, and the region to use where none is given. */
  async reach(region?: string, role?: Role): Promise<{ identity: Identity; region: string }> {
    const where = region ?? this.options.region ?? (await this.environmentRegion())
    return { identity: await (role ? this.assume(role, where) : this.identify(where)), region: where }
  }

  client<Client>(service: Service<Client>, identity: Identity, region: string): Promise<Client> {
    const key = `${identity.key} ${region}`
    const clients = this.clients.get(key) ?? new Map<object, Promise<unknown>>()
    this.clients.set(key, clients)
    if (!clients.has(service)) {
      clients.set(service, this.transport.client(service, { region, credentials: identity.credentials }))
    }
    return clients.get(service) as Promise<Client>
  }

  budget(account: string, region: string, quota: Quota): Budget {
    const key = `${account} ${region} ${quota.name}`
    const budget = this.budgets.get(key) ?? new Budget(this.clock, quota, this.options.quotaScale ?? 1)
    this.budgets.set(key, budget)
    return budget
  }

  /** Makes a thing once, for as long as it stays in use. A promise that fails is forgotten. */
  keep<T extends object>(key: string, make: () => T): T {
    const known = this.kept.get(key)
    if (known) return known as T
    const made = make()
    this.kept.set(key, made)
    if (made instanceof Promise) made.catch(() => this.kept.delete(key))
    return made
  }

  async close(): Promise<void> {
    const closing = this.transport.close()
    for (const budget of this.budgets.values()) budget.close()
    await closing
  }

  private environmentRegion(): Promise<string> {
    return this.keep('region', async () => {
      const client = await this.transport.client(sts, {})
      return held(this.clock, client.config.region()).catch(() => {
        const { AWS_PROFILE, AWS_DEFAULT_REGION } = process.env
        const profile = this.options.profile ?? (AWS_PROFILE || 'default')
        const unread = AWS_DEFAULT_REGION ? ' AWS_DEFAULT_REGION is not read.' : ''
        const message = `No AWS region: set spec.region or AWS_REGION, or give profile ${profile} a region.${unread}`
        throw new AwsError('credentials', '', 'NoRegion', '', message)
      })
    })
  }

  private async identify(region: string): Promise<Identity> {
    const client = await this.stsClient(region)
    const { credentials } = client.config
    const { accessKeyId } = await this.fetch(credentials)
    // Asked again whenever the key changes, because new credentials may be another account's.
    return this.keep(`identity ${region} ${accessKeyId}`, async () => {
      const call = { service: sts, operation: 'GetCallerIdentity', input: {}, region }
      const { Account, Arn } = (await this.transport.send(client, call)) as { Account: string; Arn: string }
      return { key: 'own', account: Account, partition: Arn.split(':')[1] ?? 'aws', credentials }
    })
  }

  /** A role's ARN says whose it is, so a session costs one call to STS and no client of its own. */
  async assume(role: Role, region: string, by?: Identity): Promise<Identity> {
    const key = by ? `${by.key} ${keyOfSession(role)}` : keyOfSession(role)
    const source = by?.credentials ?? (async () => (await this.stsClient(region)).config.credentials())
    const session =
      this.sessions.get(`${region} ${key}`) ??
      held(this.clock, openSession(this.transport, source, role, region))
    this.sessions.set(`${region} ${key}`, session)
    const credentials = await session
    await this.fetch(credentials)
    const [, partition = 'aws', , , account = ''] = role.roleArn.split(':')
    return { key, account, partition, credentials }
  }

  private fetch(credentials: AwsCredentialIdentityProvider): Promise<AwsCredentialIdentity> {
    return held(this.clock, credentials()).catch(async (error: Error) => {
      const { classifyCredentials } = await held(this.clock, import('./classify.ts'))
      throw classifyCredentials(error)
    })
  }

  /** The SDK caches and refreshes a client's credentials, so this client's are lent to all the others. */
  private stsClient(region: string) {
    return this.keep(`sts ${region}`, () =>
      this.transport.client(sts, { region, credentials: this.options.credentials }),
    )
  }
}
