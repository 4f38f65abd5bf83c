import { placeIn } from '../aws/arn.ts'
import { MINUTE } from '../clock.ts'
import type { Kind } from '../engine/kind.ts'
import { decide } from './decide.ts'
import { beforeRetaining, decideDeletion } from './depart.ts'
import { iam } from './iam.ts'
import { importAlias } from './import.ts'
import { observe, type Seen } from './observe.ts'
import type { Memory } from './records.ts'
import { concurrencyAliasSpec, nameOf, type Spec } from './spec.ts'
import { writeMark } from './writes.ts'

export const concurrencyAlias: Kind<Spec, Seen, Memory> = {
  name: 'ConcurrencyAlias',
  description: "Keeps a Lambda alias on its function's current code, warm before it takes traffic.",
  schema: concurrencyAliasSpec,
  identity: ['functionName', 'alias'],
  columns: {
    Function: '.spec.functionName',
    Alias: '.spec.alias',
    Version: '.status.outputs.version',
  },
  iam,
  progressDeadline: 30 * MINUTE,
  place: ({ functionName }) => placeIn(functionName),
  describe: (spec) => `alias ${spec.alias} of function ${nameOf(spec)}`,
  affinity: nameOf,
  observe,
  decide,
  decideDeletion,
  beforeRetaining,
  writeMark,
  import: { arguments: ['FUNCTION', 'ALIAS'], read: importAlias },
}
