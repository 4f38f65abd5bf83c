import type { SimulatedService } from '../service.ts'

export const ecsServices: SimulatedService[] = []
