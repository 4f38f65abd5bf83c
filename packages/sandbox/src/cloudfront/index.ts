import type { SimulatedService } from '../service.ts'

export const cloudfrontServices: SimulatedService[] = []
