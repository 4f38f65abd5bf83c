import type { SimulatedService } from '../service.ts'

export const cloudformationServices: SimulatedService[] = []
