import type { SimulatedService } from '../service.ts'
import { cloudFormation } from './cloudformation.ts'

export { cloudFormation }

export const cloudformationServices: SimulatedService[] = [cloudFormation]
