export interface IamStatement {
  actions: string[]
  /** `*` by default. */
  resources?: string[]
  condition?: Record<string, Record<string, string | string[]>>
}
