import { isRecord } from '../data.ts'
import { validate } from '../engine/validate.ts'
import { readSource } from '../manifests/files.ts'
import { interpret } from '../manifests/unquoted.ts'
import { taskDefinitionShape } from './shapes.generated.ts'

/** Reads it as a manifest is read. It may be the whole output of `aws ecs describe-task-definition`. */
export async function readDefinitionFile(path: string): Promise<unknown> {
  const { parseDocuments } = await import('../manifests/documents.ts')
  const [content, another] = parseDocuments(await readSource(path)).flatMap(({ data }) =>
    data ? [data] : [],
  )
  if (!isRecord(content) || another) throw new Error(`${path}: must hold one task definition`)
  const { taskDefinition, tags } = content
  const definition = isRecord(taskDefinition) ? { tags, ...taskDefinition } : content
  return interpret(definition, (each) => validate(taskDefinitionShape, each).problems ?? []).value
}
