import type { Readable } from 'node:stream'
import type { CloudFrontClient, DistributionConfig, GetDistributionResult } from '@aws-sdk/client-cloudfront'

// UpdateDistribution replaces the whole configuration, and the SDK silently drops elements that it does not
// know. A setting newer than the SDK would be erased, so each response is checked against its own XML.

const dropped = new WeakMap<DistributionConfig, string[]>()

/** The elements that AWS sent with this configuration, and that writing it back would lose. */
export function unknownElementsOf(config: DistributionConfig): string[] {
  const found = dropped.get(config)
  if (!found) throw new Error("A distribution's configuration was read without its XML being checked")
  return found
}

export function watchForUnknownElements({ middlewareStack }: CloudFrontClient): void {
  // By response, because the calls of one command share their context.
  const bodies = new WeakMap<object, string>()
  middlewareStack.add(
    (next, context) => async (call) => {
      const result = await next(call)
      if (context.commandName !== 'GetDistributionCommand') return result
      const response = result.response as { body: Readable | Buffer }
      response.body = Buffer.concat(await (response.body as Readable).toArray())
      bodies.set(response, response.body.toString())
      return result
    },
    // The lowest priority is the nearest to the network: this sees the body before it is parsed.
    { step: 'deserialize', priority: 'low' },
  )
  middlewareStack.add(
    (next) => async (call) => {
      const result = await next(call)
      const config = (result.output as GetDistributionResult).Distribution?.DistributionConfig
      const xml = /<DistributionConfig\b[^>]*>(.*)<\/DistributionConfig>/s.exec(
        bodies.get(result.response as object) ?? '',
      )
      if (config && xml) dropped.set(config, missingFrom(config, xml[1] as string))
      return result
    },
    { step: 'initialize' },
  )
}

const TAG = /<!\[CDATA\[.*?\]\]>|<!--.*?-->|<(\/?)([\w:.-]+)(?:\s[^>]*?)?(\/?)>/gs

/** Walks the XML and the parsed value side by side. A list's items have no names once parsed, only places. */
function missingFrom(parsed: object, xml: string): string[] {
  const missing = new Set<string>()
  const open = [{ path: '', value: parsed as unknown, children: 0 }]
  for (const [, closing, name, empty] of xml.matchAll(TAG)) {
    const parent = open.at(-1)
    if (closing) open.pop()
    if (closing || !name || !parent) continue
    const place = Array.isArray(parent.value) ? parent.children++ : name
    const value = (parent.value as Record<string | number, unknown> | undefined)?.[place]
    if (value === undefined && parent.value !== undefined) missing.add(parent.path + name)
    if (!empty) open.push({ path: `${parent.path}${name}.`, value, children: 0 })
  }
  return [...missing]
}
