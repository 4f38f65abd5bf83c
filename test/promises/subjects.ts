import { kinds } from '@evenkeel/core/hosting'
import { fileNameOf } from '../../scripts/schemas.ts'

/** Every kind's `subject.fixtures.ts`. A kind without one fails here. */
export const subjects = await Promise.all(
  kinds.map(
    async (kind) => (await import(`../../packages/core/src/${fileNameOf(kind)}/subject.fixtures.ts`)).subject,
  ),
)
