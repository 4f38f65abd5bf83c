import { restApis } from './api-gateway/rest.ts'
import { v2Apis } from './api-gateway/v2.ts'
import { cloudformationServices } from './cloudformation/index.ts'
import { cloudfrontServices } from './cloudfront/index.ts'
import { ecsServices } from './ecs/index.ts'
import { lambdaServices } from './lambda/index.ts'
import type { SimulatedService } from './service.ts'
import { sts } from './sts/sts.ts'

export const services: SimulatedService[] = [
  sts,
  restApis,
  v2Apis,
  ...ecsServices,
  ...lambdaServices,
  ...cloudfrontServices,
  ...cloudformationServices,
]
