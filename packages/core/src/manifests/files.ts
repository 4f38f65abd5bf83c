import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import type { Readable } from 'node:stream'
import { InvalidInput } from '../invalid-input.ts'

const LARGEST_FILE = 16 * 1024 * 1024

export interface Source {
  name: string
  /** What its local paths are relative to. */
  folder: string
  text: string
}

/** UTF-8, with or without a byte order mark. The size is counted as it comes, because a pipe has none. */
async function readText(name: string, stream: Readable): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  try {
    for await (const chunk of stream) {
      size += chunk.length
      if (size > LARGEST_FILE) throw new Error('is larger than the limit of 16 MiB. Split it.')
      chunks.push(chunk)
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))
  } catch (error) {
    const { code = '', message } = error as NodeJS.ErrnoException
    throw new InvalidInput([`${name}: ${CAUSES[code] ?? message}`])
  }
}

const CAUSES: Record<string, string> = {
  ENOENT: 'no such file or folder',
  EISDIR: 'is a folder',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text. Save it as UTF-8.',
}

export const readSource = async (path: string): Promise<Source> => ({
  name: path,
  // A pipe, as from a shell's `<(...)`, is in no folder.
  folder: /^\/dev\/(stdin$|fd\/)/.test(path) ? '.' : dirname(path),
  text: await readText(path, createReadStream(path)),
})

/** A file, every manifest file in a folder and below, or `-` for standard input. */
export async function readSources(path: string): Promise<Source[]> {
  if (path === '-') return [{ name: 'stdin', folder: '.', text: await readText('stdin', process.stdin) }]
  const found = await stat(path).catch(() => undefined)
  if (!found?.isDirectory()) return [await readSource(path)]

  const { glob } = await import('tinyglobby')
  const names = await glob('**/*.{yaml,yml,json}', {
    cwd: path,
    ignore: '**/node_modules',
    caseSensitiveMatch: false,
  })
  const sources: Source[] = []
  for (const name of names.sort()) sources.push(await readSource(join(path, name)))
  return sources
}
