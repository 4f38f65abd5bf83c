import { mapValues } from '../../data.ts'

type Commands = Record<
  string,
  new (
    input: never,
  ) => { input: unknown; resolveMiddleware(...args: never[]): unknown }
>

type Methods<Chosen extends Commands> = {
  [Name in keyof Chosen]: ReturnType<InstanceType<Chosen[Name]>['resolveMiddleware']> extends (
    args: never,
  ) => Promise<{ output: infer Output }>
    ? (input: InstanceType<Chosen[Name]>['input']) => Promise<Output>
    : never
}

/**
 * An SDK client with a method for each of these commands. The SDK's own aggregated clients have hundreds, which
 * a bundle would have to carry and a process to keep in memory.
 */
export function aggregate<Client extends { send(command: never): unknown }, Chosen extends Commands>(
  Base: new (config: object) => Client,
  commands: Chosen,
): new (
  config: object,
) => Client & Methods<Chosen> {
  class Aggregated extends (Base as new (config: object) => { send(command: unknown): unknown }) {}
  const methods = mapValues(
    commands,
    (Command) =>
      function (this: Aggregated, input: never) {
        return this.send(new Command(input))
      },
  )
  Object.assign(Aggregated.prototype, methods)
  return Aggregated as never
}
