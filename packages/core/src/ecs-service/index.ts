import type { z } from 'zod'
import type { Kind } from '../engine/kind.ts'
import { ecsService } from './kind.ts'
import type { ecsServiceSpec } from './spec.ts'

export interface Specs {
  EcsService: z.input<typeof ecsServiceSpec>
}

export const kinds: Kind[] = [ecsService]
