import type { Decision } from '../engine/decision.ts'
import type { Deciding } from '../engine/kind.ts'
import type { Quiet } from '../engine/quiet.ts'
import type { Definition } from './definition.ts'
import type { Seen } from './observe.ts'
import type { Choice, Memory } from './records.ts'
import type { Spec } from './spec.ts'

export type Situation = Deciding<Spec, Seen, Memory> & { definition: Definition; quiet: Quiet }

export type Chosen = Choice | Decision<Memory>
