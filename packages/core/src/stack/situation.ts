import type { Deciding } from '../engine/kind.ts'
import type { Seen } from './observe.ts'
import type { Memory } from './records.ts'
import type { Spec } from './spec.ts'

export type Situation = Deciding<Spec, Seen, Memory>
