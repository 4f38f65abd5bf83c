import type { z } from 'zod'
import type { Kind } from '../engine/kind.ts'
import { edgeFunction } from './kind.ts'
import type { edgeFunctionSpec } from './spec.ts'

export interface Specs {
  EdgeFunction: z.input<typeof edgeFunctionSpec>
}

export const kinds: Kind[] = [edgeFunction]
