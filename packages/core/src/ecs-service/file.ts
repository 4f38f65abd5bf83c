import { readFile } from 'node:fs/promises'
import { isRecord } from '../data.ts'
import { Halt } from '../engine/halt.ts'

/** Also takes the whole output of `aws ecs describe-task-definition`. */
export async function inlineFile({ taskDefinitionFile: path, ...spec }: Record<string, unknown>) {
  if (spec.taskDefinition != null || spec.taskDefinitionArn != null)
    return { ...spec, taskDefinitionFile: path }
  const { parse } = await import('yaml')
  let content: unknown
  try {
    // Without prettyErrors, a message quotes no line of a file that may hold secrets.
    content = parse(await readFile(String(path), 'utf8'), { prettyErrors: false, logLevel: 'error' })
  } catch (error) {
    throw Halt.stall(
      'InvalidSpec',
      `spec.taskDefinitionFile: cannot read ${path}: ${(error as Error).message}`,
    )
  }
  if (!isRecord(content))
    throw Halt.stall('InvalidSpec', `spec.taskDefinitionFile: ${path} holds no task definition.`)
  const { taskDefinition, tags } = content
  return { ...spec, taskDefinition: isRecord(taskDefinition) ? { tags, ...taskDefinition } : content }
}
