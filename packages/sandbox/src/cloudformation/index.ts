import { s3 } from '../s3/s3.ts'
import type { SimulatedService } from '../service.ts'
import { cloudFormation } from './cloudformation.ts'

export { cloudFormation }

export const cloudformationServices: SimulatedService[] = [cloudFormation, s3]
