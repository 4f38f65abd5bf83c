import type { SimulatedService } from '../service.ts'
import { cloudfront } from './cloudfront.ts'

export { cloudfront }

export const cloudfrontServices: SimulatedService[] = [cloudfront]
