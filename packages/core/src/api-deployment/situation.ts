import type { Decision } from '../engine/decision.ts'
import type { Deciding } from '../engine/kind.ts'
import type { Quiet } from '../engine/quiet.ts'
import type { Definition } from './definition.ts'
import type { Seen } from './observe.ts'
import type { Choice, Memory } from './records.ts'
import type { Spec } from './spec.ts'

export type Given = Deciding<Spec, Seen, Memory>

/** An API that exists, as the phases of a release see it. */
export interface Situation extends Given {
  definition: Definition
  quiet: Quiet
}

/** The deployment to serve, or what must happen before there is one. */
export type Chosen = Choice | Decision<Memory>

export const isChoice = (chosen: Chosen): chosen is Choice => 'id' in chosen
