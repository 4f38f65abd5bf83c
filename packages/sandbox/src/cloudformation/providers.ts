import { failure, inert, type Provider } from './provider.ts'

const providers: Record<string, Provider> = {
  'Sandbox::Failure': failure,
}

export const providerOf = (type: string): Provider => providers[type] ?? inert
