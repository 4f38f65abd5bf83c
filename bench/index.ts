import { spawnSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { cpus, totalmem } from 'node:os'
import { fileURLToPath } from 'node:url'

// `npm run bench` runs every benchmark, and `npm run bench -- NAME [ARGUMENTS]` one of them.

const all = readdirSync(new URL('.', import.meta.url))
  .filter((file) => /^(?!index)[\w-]+\.ts$/.test(file))
  .map((file) => file.slice(0, -3))
const [only, ...rest] = process.argv.slice(2)
if (only && !all.includes(only)) {
  throw new Error(`There is no benchmark ${only}. There are: ${all.join(', ')}`)
}

console.log(
  `Node ${process.version}, ${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`,
)
for (const name of only ? [only] : all) {
  console.log(`\n## ${name}\n`)
  const script = fileURLToPath(new URL(`${name}.ts`, import.meta.url))
  const { status } = spawnSync(process.execPath, ['--import', 'tsx', script, ...rest], { stdio: 'inherit' })
  if (status !== 0) process.exitCode = 1
}
