import { cloudWatch } from '../cloudwatch/cloudwatch.ts'
import type { SimulatedService } from '../service.ts'
import { lambda } from './lambda.ts'

export { cloudWatch, lambda }

export const lambdaServices: SimulatedService[] = [lambda, cloudWatch]
