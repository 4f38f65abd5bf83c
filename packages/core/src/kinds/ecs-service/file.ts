import { isRecord, omitting, type Path, valueAt } from '../../data.ts'
import type { Parsed } from '../../files/documents.ts'
import { readSource, type Source } from '../../files/sources.ts'
import { interpret } from '../../files/unquoted.ts'
import { InvalidInput } from '../../invalid-input.ts'
import { lru } from '../../lru.ts'
import { firstFew } from '../../model/format.ts'
import { namesIn } from '../../model/substitute.ts'
import { type Problem, showPath, validate } from '../../model/validate.ts'
import { serviceShape, serviceShapeReadOnly, taskDefinitionShape } from './shapes.generated.ts'

// These files are read as a manifest is read.

type Document = Parsed & { data: Record<string, unknown> }

/** A continuous loop reads its files at every check. They are parsed again only once their text has changed. */
function reader(what: string, contentOf: (document: Document, path: string) => unknown) {
  const known = lru<{ text: string; content: unknown }>(1000)
  return async (path: string): Promise<unknown> => {
    if (path.endsWith('.jsonnet')) throw new InvalidInput([`${path}: is Jsonnet. Render it as JSON first.`])
    const source = await readSource(path)
    const last = known.get(path)
    if (last?.text === source.text) return last.content
    const content = contentOf(await onlyDocument(source, what), path)
    known.set(path, { text: source.text, content })
    return content
  }
}

export const readDefinitionFile = reader('task definition', definitionIn)
export const readServiceFile = reader('service', serviceIn)

/** It may be the whole output of `aws ecs describe-task-definition`. */
function definitionIn(document: Document): unknown {
  const { taskDefinition, tags } = document.data
  const [definition, within] = isRecord(taskDefinition)
    ? [{ tags, ...taskDefinition }, ['taskDefinition']]
    : [document.data, []]
  // `images` may replace an image's placeholder. One that is left is refused with the rest of the spec.
  const isReplaceable = ({ path, message }: Problem) =>
    path.at(-1) === 'image' && message.includes('placeholder')
  return checked(document, within, definition, (each) =>
    (validate(taskDefinitionShape, each).problems ?? []).filter((problem) => !isReplaceable(problem)),
  )
}

/** The spec has fields of its own for these, so that one file serves any service. */
const NAMING = ['cluster', 'serviceName', 'taskDefinition', 'clientToken']
/** ECS describes these on a deployment, and not on its service. */
const OF_DEPLOYMENT = ['serviceConnectConfiguration', 'volumeConfigurations', 'vpcLatticeConfigurations']

/** CreateService's input, ecspresso's service definition, or what `aws ecs describe-services` printed. */
function serviceIn(document: Document, path: string): unknown {
  const { services } = document.data
  if (Array.isArray(services) && services.length !== 1) {
    throw new InvalidInput([`${path}: holds ${services.length} services. Describe just one, which exists.`])
  }
  const within = [['services', 0], ['service']].find((at) => valueAt(document.data, at)) ?? []
  const described = valueAt(document.data, within)
  if (!isRecord(described)) throw new InvalidInput([`${path}: must hold one service`])
  const primary = [described.deployments].flat().find((each) => valueAt(each, ['status']) === 'PRIMARY')
  const deployed = Object.entries(primary ?? {}).filter(([name]) => OF_DEPLOYMENT.includes(name))
  const settings = omitting({ ...Object.fromEntries(deployed), ...described }, [
    ...NAMING,
    ...serviceShapeReadOnly,
  ])
  return checked(document, within, settings, (each) => validate(serviceShape, each).problems ?? [])
}

async function onlyDocument(source: Source, what: string): Promise<Document> {
  const { parseDocuments } = await import('../../files/documents.ts')
  const [document, another] = [...parseDocuments(source)].filter(({ data }) => data)
  // The AWS CLI's --query makes a list of one.
  const within = Array.isArray(document?.data) && document.data.length === 1 ? [0] : []
  const data = valueAt(document?.data, within)
  if (!document || another || !isRecord(data))
    throw new InvalidInput([`${source.name}: must hold one ${what}`])
  return { ...document, data, locate: (at) => document.locate([...within, ...at]) }
}

function checked(document: Parsed, within: Path, data: unknown, check: (value: unknown) => Problem[]) {
  const { value, problems } = interpret(data, check)
  // What holds a variable is checked once that has been replaced.
  const certain = problems.filter(({ path }) => namesIn(valueAt(value, path)).length === 0)
  const lines = [
    ...document.lost(),
    ...certain.map(
      ({ path, message }) => `${document.locate([...within, ...path])}: ${showPath(path)}: ${message}`,
    ),
  ]
  if (lines.length > 0) throw new InvalidInput([firstFew(lines)])
  return value
}
