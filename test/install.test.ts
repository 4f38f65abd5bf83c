import { once } from 'node:events'
import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import { marked } from 'marked'
import { globSync } from 'tinyglobby'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import manifest from '../package.json' with { type: 'json' }
import core from '../packages/core/package.json' with { type: 'json' }
import { auditProblems } from '../scripts/bundled.ts'
import { ROOT, run } from './support/command.ts'
import { createFolder } from './support/folder.ts'
import { sample } from './support/sample.ts'
import { FIRST_RELEASE, followTutorial } from './support/tutorial.ts'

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

void startSandbox().then(async (sandbox) => {
  console.log((await plan(stage, sandbox.config)).objects[0]?.reason)
  await sandbox.stop()
})
`

async function must(program, args, cwd) {
  const { status, stdout, stderr } = await run(program, args, { cwd })
  if (status !== 0) throw new Error(`${program} ${args.join(' ')}\n${stdout}${stderr}`)
  return stdout
}

/** Packs a copy of the files as they are now, with what is built. */
async function pack(copy) {
  const files = await must('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT)
  for (const file of [...files.split('\0'), 'dist']) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file), { recursive: true })
  }
  // npm 10 builds again even with --ignore-scripts.
  writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }))
  await must('npm', ['pack'], copy)
  return join(copy, `evenkeel-${manifest.version}.tgz`)
}

/** The bundled packages that `npm audit --omit=dev` does not ask a registry about, at their bundled versions. */
async function unaudited(cwd, root) {
  let asked = {}
  const registry = createServer(async (request, response) => {
    if (request.url.endsWith('/advisories/bulk')) asked = JSON.parse(gunzipSync(await buffer(request)))
    response.end('{}')
  })
  await once(registry.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => registry.close())
  const url = `http://127.0.0.1:${registry.address().port}`
  await must('npm', ['audit', '--omit=dev', '--no-update-notifier', '--registry', url], cwd)
  const notices = ['bin', 'lib'].map((each) => readFileSync(join(root, 'dist', each, 'NOTICES'), 'utf8'))
  const bundled = notices.flatMap((text) => text.split('\n----\n\n')).map((notice) => notice.split(' ', 2))
  expect(bundled.map(([name]) => name)).toEqual(expect.arrayContaining(['commander', 'pino', 'heap-js']))
  return bundled.filter(([name, version]) => !asked[name]?.includes(version))
}

// One install serves all of these. The release workflow runs them again with a git URL in INSTALL_FROM.
describe('the installed package', () => {
  let folder
  let project
  let installed
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'evenkeel-test-'))
    project = join(folder, 'project')
    installed = join(project, 'node_modules/evenkeel')
    mkdirSync(project)
    writeFileSync(join(project, 'package.json'), '{}')
    const source = process.env.INSTALL_FROM ?? (await pack(join(folder, 'copy')))
    const flags = ['--prefer-offline', '--engine-strict', '--omit=optional', '--no-audit']
    await must('npm', ['install', ...flags, source, '@types/node@20', 'typescript@5'], project)
  }, 600_000)
  afterAll(() => rmSync(folder, { recursive: true, force: true }))

  test('has a command that needs none of the optional dependencies', async () => {
    const present = (name) => existsSync(join(project, 'node_modules', name))
    expect(['@kubernetes/client-node', 'commander', 'get-port', 'heap-js'].filter(present)).toEqual([])
    expect(await must(join(project, 'node_modules/.bin/evenkeel'), ['--version'])).toBe(
      `${manifest.version}\n`,
    )
  })

  test("runs the tutorial's first release", async () => {
    const command = join(project, 'node_modules/.bin/evenkeel')
    expect(await followTutorial({ command, through: FIRST_RELEASE })).toBe('orders from v1 (200)\n')
  })

  // With `commonjs`, TypeScript 5 resolves as Node 10 did, and reads no `exports`.
  test.each([
    ['module', ['nodenext'], []],
    ['commonjs', ['node16', 'nodenext', 'commonjs'], ['node16', 'commonjs']],
  ])('gives a %s project the library with its types', async (type, withOurs, withFive) => {
    const cwd = join(project, type)
    mkdirSync(cwd)
    writeFileSync(join(cwd, 'package.json'), JSON.stringify({ type }))
    writeFileSync(join(cwd, 'main.ts'), PROGRAM)
    const compile = (from, ...flags) =>
      must(
        join(from, 'node_modules/.bin/tsc'),
        ['--strict', '--target', 'es2023', '--types', 'node', ...flags, 'main.ts'],
        cwd,
      )
    for (const module of sample(withOurs, 1, type)) await compile(ROOT, '--module', module)
    for (const module of sample(withFive, 1, type))
      await compile(project, '--module', module, '--skipLibCheck')
    expect(await must(process.execPath, ['main.js'], cwd)).toBe('ApiNotFound\n')
  })

  // docs.test.ts checks the headings.
  test('holds every file that its pages link to. If not, list the file in package.json', () => {
    const links = globSync('**/*.md', { cwd: installed, ignore: 'node_modules' }).flatMap((page) => {
      const found = []
      marked.walkTokens(marked.lexer(readFileSync(join(installed, page), 'utf8')), ({ href }) => {
        if (href && !URL.canParse(href)) found.push({ page, file: href.split('#')[0] })
      })
      return found
    })
    expect(links).toContainEqual({ page: 'README.md', file: 'docs/installing.md' })
    expect(links.filter(({ page, file }) => !existsSync(join(installed, dirname(page), file)))).toEqual([])
  })

  test('shows npm audit everything that is bundled', async () => {
    expect(await unaudited(project, installed)).toEqual([])
  })
})

test('in a checkout, npm audit sees everything that is bundled', async () => {
  expect(await unaudited(ROOT, ROOT)).toEqual([])
})

test.each([
  ['is not declared', ['a@1.0.0'], {}, {}, 'npm install --save-exact --save-optional a@1.0.0'],
  [
    'is declared as a range',
    ['a@1.0.0'],
    { a: '^1.0.0' },
    {},
    'npm install --save-exact --save-prod a@1.0.0',
  ],
  ['is a second version', ['a@1.0.0', 'a@2.0.0'], { a: '2.0.0' }, {}, '--save-optional a-1@npm:a@1.0.0'],
  ['is no longer bundled', ['a@1.0.0'], {}, { 'a-1': 'npm:a@1.0.0', b: '1.0.0' }, 'npm uninstall b'],
])('the build is told of a package that %s', (_, ids, dependencies, optionalDependencies, command) => {
  const bundled = ids.map((id) => ({ name: id.split('@')[0], version: id.split('@')[1] }))
  expect(auditProblems(bundled, { dependencies, optionalDependencies })).toEqual([
    expect.stringContaining(command),
  ])
})

test('every dependency that is not optional is one that the library itself uses', () => {
  // Each client depends on this one.
  const used = [...Object.keys(core.dependencies), '@aws-sdk/core']
  expect(Object.keys(manifest.dependencies).filter((name) => !used.includes(name))).toEqual([])
})

test.each([
  [
    'fails',
    'case "$*" in *--loglevel=warn*) echo "npm error code ENOSPC" >&2 ;; esac; exit 228',
    /^npm error code ENOSPC\nThe dependencies could not be installed: npm ci exited with status 228\.\n$/,
  ],
  // A shell that stays in between turns the signal into a status.
  [
    'is killed',
    'kill -9 $$',
    /could not be installed: npm ci (was killed by SIGKILL|exited with status 137)\.\n$/,
  ],
])('when npm ci %s, npm start says so, also with --silent', async (_, script, said) => {
  const cwd = createFolder({ 'package-lock.json': '{}', npm: `#!/bin/sh\n${script}\n` })
  chmodSync(join(cwd, 'npm'), 0o755)
  const env = { PATH: [cwd, process.env.PATH].join(delimiter), npm_config_loglevel: 'silent' }
  expect(await run(process.execPath, [join(ROOT, 'scripts/install.mjs')], { cwd, env })).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(said),
  })
})
