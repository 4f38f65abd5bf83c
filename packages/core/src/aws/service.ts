/** A token bucket, as AWS publishes them. */
export interface Quota {
  /** Services that name the same bucket share it. */
  name: string
  perSecond: number
  burst: number
}

/** What the AWS layer must know of one SDK client. */
export interface Service<Client> {
  /** The IAM prefix, also used in metrics. */
  name: string
  /** Imports its client from `sdk/`, so that a process loads only the services it uses. */
  load(): Promise<new (config: object) => Client>
  /** The buckets that an operation draws from, the narrowest first. */
  quotas(operation: string): Quota[]
  /** The IAM action behind an operation, where it is not `<name>:<Operation>`. */
  action?(operation: string): string
  /** The resource of a call, for denials in which AWS does not name it. */
  resource?(input: Record<string, unknown>, region: string): string
  /** Set for global services, whose calls and quotas belong to one region. */
  region?: string
}

/** An SDK client's operations, as plain async functions. */
export type Calls<Client> = Omit<Client, 'config' | 'initConfig' | 'middlewareStack' | 'send' | 'destroy'>

export const isRead = (operation: string): boolean => /^(Get|List|Describe|BatchGet|Export)/.test(operation)
