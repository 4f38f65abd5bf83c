import { readFile, stat } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { InvalidInput } from '../library/check.ts'

export const LARGEST_FILE = 16 * 1024 * 1024

export interface Source {
  name: string
  /** What its local paths are relative to. */
  folder: string
  text: string
}

const tooLarge = (name: string) =>
  new InvalidInput([`${name}: is larger than the limit of 16 MiB. Split it.`])

/** UTF-8, with or without a byte order mark. */
export function decode(name: string, bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new InvalidInput([`${name}: is not UTF-8 text. Save it as UTF-8.`])
  }
}

async function readStandardInput(): Promise<Source> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin) {
    size += chunk.length
    if (size > LARGEST_FILE) throw tooLarge('stdin')
    chunks.push(chunk)
  }
  return { name: 'stdin', folder: '.', text: decode('stdin', Buffer.concat(chunks)) }
}

/** A file, every manifest file in a folder and below, or `-` for standard input. */
export async function readSources(path: string): Promise<Source[]> {
  if (path === '-') return [await readStandardInput()]
  const found = await stat(path).catch((error) => {
    throw new InvalidInput([`${path}: ${error.code === 'ENOENT' ? 'no such file or folder' : error.message}`])
  })
  if (found.isDirectory()) {
    const { glob } = await import('tinyglobby')
    const names = await glob('**/*.{yaml,yml,json}', {
      cwd: path,
      ignore: '**/node_modules',
      caseSensitiveMatch: false,
    })
    const sources: Source[] = []
    for (const name of names.sort()) sources.push(...(await readSources(join(path, name))))
    return sources
  }
  if (found.size > LARGEST_FILE) throw tooLarge(path)
  return [{ name: path, folder: dirname(path), text: decode(path, await readFile(path)) }]
}
