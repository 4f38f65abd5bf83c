export interface IamStatement {
  actions: string[]
  /** `*` by default. */
  resources?: string[]
  condition?: Record<string, Record<string, string | string[]>>
}

/** The generated policy limits this to the roles that its user lists. */
export const passRoleTo = (...services: string[]): IamStatement => ({
  actions: ['iam:PassRole'],
  condition: { StringEquals: { 'iam:PassedToService': services.map((name) => `${name}.amazonaws.com`) } },
})
