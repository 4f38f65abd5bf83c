import { hash } from 'node:crypto'
import { readdir, readFile, realpath, stat } from 'node:fs/promises'
import { basename, join } from 'node:path'
import { LRUCache } from 'lru-cache'

export interface Entry {
  name: string
  content: Buffer
  executable?: boolean
}

export const isZip = (content: Buffer): boolean => content.toString('latin1', 0, 2) === 'PK'

/** The files in a folder and below, or the file itself. Throws if there are none. */
export async function readEntries(path: string): Promise<Entry[]> {
  const found = await stat(path)
  if (found.isFile()) return [await entryOf(path, basename(path), found)]
  if (!found.isDirectory()) throw new Error(`${path} is neither a folder nor a file`)
  const entries = await entriesIn(path, '', [])
  if (entries.length === 0) throw new Error(`${path} is empty`)
  return entries.sort(byName)
}

const entryOf = async (path: string, name: string, { mode }: { mode: number }): Promise<Entry> => ({
  name,
  content: await readFile(path),
  executable: (mode & 0o100) !== 0,
})

const byName = (a: Entry, b: Entry) => (a.name < b.name ? -1 : 1)

/** Everything but Git's own files, which change with every commit. Links are followed, except round in a circle. */
async function entriesIn(folder: string, prefix: string, above: string[]): Promise<Entry[]> {
  const real = await realpath(folder)
  if (above.includes(real)) return []
  const entries: Entry[] = []
  for (const each of await readdir(folder, { withFileTypes: true })) {
    if (each.name === '.git') continue
    const [path, name] = [join(folder, each.name), prefix + each.name]
    const found = await stat(path).catch((error) => {
      const dangling = each.isSymbolicLink() && error.code === 'ENOENT'
      throw dangling ? new Error(`${path} is a link to something that does not exist`) : error
    })
    if (found.isDirectory()) entries.push(...(await entriesIn(path, `${name}/`, [...above, real])))
    if (found.isFile()) entries.push(await entryOf(path, name, found))
  }
  return entries
}

const UNIX = 3
const REGULAR_FILE = 0o100000

/** A continuous loop asks at every check, and to digest the files costs far less than to compress them. */
const zipped = new LRUCache<string, Buffer>({
  maxSize: 32 * 1024 * 1024,
  // A small buffer keeps the whole slab of the pool that it was cut from.
  sizeCalculation: (zip) => zip.buffer.byteLength,
})

/** The same entries give the same bytes, which the caller must not change. */
export async function zip(entries: Entry[]): Promise<Buffer> {
  const digests = entries.map(({ name, content, executable }) => [
    name,
    !!executable,
    hash('sha256', content),
  ])
  const key = hash('sha256', JSON.stringify(digests))
  const archive = zipped.get(key) ?? (await compress(entries))
  zipped.set(key, archive)
  return archive
}

/** Order, times and modes are fixed: any difference would cost a release. */
async function compress(entries: Entry[]): Promise<Buffer> {
  const { Zip, ZipDeflate } = await import('fflate')
  const chunks: Uint8Array[] = []
  const archive = new Zip((error, chunk) => {
    if (error) throw error
    chunks.push(chunk)
  })
  for (const { name, content, executable } of entries.toSorted(byName)) {
    const file = new ZipDeflate(name, { level: 6 })
    // A zip holds local time, so only a local date gives the same bytes in every time zone.
    file.mtime = new Date(2000, 0, 1, 12)
    file.os = UNIX
    file.attrs = (REGULAR_FILE | (executable ? 0o755 : 0o644)) << 16
    archive.add(file)
    file.push(content, true)
  }
  archive.end()
  return Buffer.concat(chunks)
}
