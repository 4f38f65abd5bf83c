import type { z } from 'zod'
import type { Kind } from '../engine/kind.ts'
import { concurrencyAlias } from './kind.ts'
import type { concurrencyAliasSpec } from './spec.ts'

export interface Specs {
  ConcurrencyAlias: z.input<typeof concurrencyAliasSpec>
}

export const kinds: Kind[] = [concurrencyAlias]
