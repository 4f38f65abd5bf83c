import type { SimulatedService } from '../service.ts'

export const lambdaServices: SimulatedService[] = []
