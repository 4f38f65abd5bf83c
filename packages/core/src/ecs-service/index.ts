import type { Kind } from '../engine/kind.ts'

export type Specs = Record<never, never>

export const kinds: Kind[] = []
