import { XmlCodec } from '@aws-sdk/core/protocols'
import { FromStringShapeDeserializer, JsonCodec } from '@smithy/core/protocols'
import type { NormalizedSchema } from '@smithy/core/schema'
import type { SimulatedService } from '../service.ts'
import { readQuery } from './query.ts'
import type { Request, Route } from './routes.ts'

export interface Response {
  status: number
  headers: Record<string, string>
  body: string | Uint8Array
}

type Members = Record<string, unknown>

const DATE_TIME = 5
const EPOCH_SECONDS = 7

const escapeXml = (text: string) => text.replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`)

/** The server's side of AWS's four protocols, from the SDK's own serialisers. */
export class Codec {
  private readonly xml: boolean
  private readonly codec: JsonCodec | XmlCodec
  private readonly strings = new FromStringShapeDeserializer({
    timestampFormat: { useTrait: true, default: DATE_TIME },
  })

  constructor(private readonly protocol: SimulatedService['protocol']) {
    this.xml = protocol === 'rest-xml' || protocol === 'query'
    this.codec = this.xml
      ? new XmlCodec({
          timestampFormat: { useTrait: true, default: DATE_TIME },
          xmlNamespace: '',
          serviceNamespace: '',
        })
      : new JsonCodec({
          timestampFormat: { useTrait: true, default: EPOCH_SECONDS },
          jsonName: protocol === 'rest-json',
        })
  }

  async decode(route: Route, request: Request): Promise<Members> {
    if (this.protocol === 'query') return readQuery(route.input, request.body.toString())
    if (!route.input.isStructSchema()) return {}
    const [name, payload] = payloadOf(route.input) ?? []
    const read = (schema: NormalizedSchema) =>
      schema.isBlobSchema() ? request.body : this.codec.createDeserializer().read(schema, request.body)
    const fromBody = async () => (name && payload ? { [name]: await read(payload) } : read(route.input))
    return { ...(request.body.length > 0 ? await fromBody() : {}), ...this.bindings(route, request) }
  }

  encode(route: Route, output: Members): Response {
    const headers: Record<string, string> = { 'content-type': this.xml ? 'text/xml' : 'application/json' }
    const members = { ...output }
    for (const [name, member] of route.output.structIterator()) {
      const { httpHeader } = member.getMergedTraits()
      if (!httpHeader || members[name] === undefined) continue
      headers[httpHeader] = String(members[name])
      members[name] = undefined
    }
    return { status: route.status, headers, body: route.status === 204 ? '' : this.body(route, members) }
  }

  error(code: string, message: string, status: number): Response {
    if (this.xml) {
      const error = `<Type>Sender</Type><Code>${code}</Code><Message>${escapeXml(message)}</Message>`
      return {
        status,
        headers: { 'content-type': 'text/xml' },
        body: `<ErrorResponse><Error>${error}</Error></ErrorResponse>`,
      }
    }
    const headers = { 'content-type': 'application/json', 'x-amzn-errortype': code }
    return { status, headers, body: JSON.stringify({ __type: code, message }) }
  }

  private bindings(route: Route, { url, headers }: Request): Members {
    const labels = route.http?.path.exec(url.pathname)?.groups ?? {}
    const bound: Members = {}
    for (const [name, member] of route.input.structIterator()) {
      const { httpQuery, httpHeader } = member.getMergedTraits()
      const label = labels[name]
      const header = httpHeader && headers[httpHeader.toLowerCase()]
      const texts = label
        ? [decodeURIComponent(label)]
        : httpQuery
          ? url.searchParams.getAll(httpQuery)
          : [header || []].flat()
      if (texts[0] === undefined) continue
      bound[name] = member.isListSchema() ? texts : this.strings.read(member, texts[0])
    }
    return bound
  }

  private body({ operation, output }: Route, members: Members): string | Uint8Array {
    const write = (schema: NormalizedSchema, value: unknown) => {
      const serializer = this.codec.createSerializer()
      serializer.write(schema, value)
      return serializer.flush()
    }
    const [name, payload] = payloadOf(output) ?? []
    if (name && payload)
      return payload.isBlobSchema() ? (members[name] as Uint8Array) : write(payload, members[name])
    const text = output.isStructSchema() && !output.isUnitSchema() ? String(write(output, members)) : ''
    if (this.protocol !== 'query') return text
    const content = /^<[^>]*[^/]>(.*)<\/[^>]*>$/s.exec(text)?.[1] ?? ''
    return `<${operation}Response><${operation}Result>${content}</${operation}Result></${operation}Response>`
  }
}

const payloadOf = (schema: NormalizedSchema) =>
  [...schema.structIterator()].find(([, member]) => member.getMergedTraits().httpPayload)
