import type { z } from 'zod'
import { apiDeployment } from './api-deployment/kind.ts'
import type { apiDeploymentSpec } from './api-deployment/spec.ts'
import * as concurrencyAlias from './concurrency-alias/index.ts'
import * as ecsService from './ecs-service/index.ts'
import * as edgeFunction from './edge-function/index.ts'
import type { Kind } from './engine/kind.ts'
import * as stack from './stack/index.ts'

/** Each kind's spec, as users write it. */
export interface Specs extends ecsService.Specs, concurrencyAlias.Specs, edgeFunction.Specs, stack.Specs {
  ApiDeployment: z.input<typeof apiDeploymentSpec>
}

export const kinds: Kind[] = [
  apiDeployment,
  ...ecsService.kinds,
  ...concurrencyAlias.kinds,
  ...edgeFunction.kinds,
  ...stack.kinds,
]
