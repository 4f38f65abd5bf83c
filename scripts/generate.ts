import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'

// Runs every generator. Each gives file contents by path. With --check, nothing is written.

const checking = process.argv.includes('--check')
const folder = new URL('generators/', import.meta.url)
// Shapes come first, because the schemas that the others read are built from them.
const names = (await readdir(folder)).sort(
  (a, b) => Number(b.includes('shapes')) - Number(a.includes('shapes')),
)

for (const name of names) {
  const files: Record<string, string> = await (await import(new URL(name, folder).href)).default()
  for (const [path, content] of Object.entries(files)) {
    if ((await readFile(path, 'utf8').catch(() => undefined)) === content) continue
    if (checking) {
      console.error(`${path} is out of date. Run: npm run generate`)
      process.exitCode = 1
    } else {
      await mkdir(dirname(path), { recursive: true })
      await writeFile(path, content)
      console.log(`Wrote ${path}`)
    }
  }
}
