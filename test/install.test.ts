import { cpSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { ROOT, run } from './support/command.ts'
import { createFolder } from './support/folder.ts'

const PROGRAM = `
import { plan, type Resource } from 'evenkeel'
import { startSandbox } from 'evenkeel/sandbox'

const stage: Resource<'ApiDeployment'> = {
  kind: 'ApiDeployment',
  metadata: { name: 'shop' },
  spec: { protocol: 'REST', apiId: 'a1b2c3d4e5', stage: 'prod' },
}
// @ts-expect-error
export const typo: Resource = { ...stage, spec: { ...stage.spec, protocol: 'SOAP' } }

const sandbox = await startSandbox()
console.log((await plan(stage, sandbox.config)).objects[0]?.reason)
await sandbox.stop()
`

async function must(program, args, cwd) {
  const { status, stdout, stderr } = await run(program, args, { cwd })
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}\n${stdout}${stderr}`)
  return stdout
}

/** The files as they are now, in a repository of their own, with nothing built or installed. */
async function freshClone() {
  const clone = createFolder()
  const files = await must('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT)
  const deleted = await must('git', ['ls-files', '-z', '--deleted'], ROOT)
  for (const file of files.split('\0')) {
    if (!deleted.split('\0').includes(file)) cpSync(join(ROOT, file), join(clone, file))
  }
  for (const args of [
    ['init'],
    ['add', '.'],
    ['-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '-m', 'All'],
  ]) {
    await must('git', args, clone)
  }
  return clone
}

async function tarball() {
  const clone = await freshClone()
  cpSync(join(ROOT, 'dist'), join(clone, 'dist'), { recursive: true })
  await must('npm', ['pack', '--ignore-scripts'], clone)
  return join(
    clone,
    readdirSync(clone).find((name) => name.endsWith('.tgz')),
  )
}

test.each([
  ['its tarball', tarball],
  ['a git URL', async () => `git+${pathToFileURL(await freshClone())}`],
])(
  'from %s, the command runs and the library imports with its types',
  { timeout: 400_000 },
  async (_, source) => {
    const compilerOptions = { strict: true, module: 'nodenext', target: 'es2023', types: ['node'] }
    const project = createFolder({
      'package.json': '{"type":"module"}',
      'main.ts': PROGRAM,
      'tsconfig.json': JSON.stringify({ compilerOptions }),
    })
    await must(
      'npm',
      ['install', '--prefer-offline', '--engine-strict', await source(), '@types/node@20'],
      project,
    )

    expect(await must(join(project, 'node_modules/.bin/evenkeel'), ['--help'], project)).toContain('apply')
    await must(join(ROOT, 'node_modules/.bin/tsc'), [], project)
    expect(await must(process.execPath, ['main.js'], project)).toBe('ApiNotFound\n')
  },
)
