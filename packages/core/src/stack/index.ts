import type { z } from 'zod'
import type { Kind } from '../engine/kind.ts'
import { stack } from './kind.ts'
import type { stackSpec } from './spec.ts'

export interface Specs {
  Stack: z.input<typeof stackSpec>
}

export const kinds: Kind[] = [stack]
