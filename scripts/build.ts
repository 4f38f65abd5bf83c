import { execSync } from 'node:child_process'
import { chmod, cp, readFile, rm, writeFile } from 'node:fs/promises'
import http from 'node:http'
import { type BuildOptions, build, type Plugin } from 'esbuild'
import manifest from '../package.json' with { type: 'json' }
import { auditProblems, bundledIn, noticesOf } from './bundled.ts'

const shared: BuildOptions = {
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
}

/** KubeConfig imports every typed API, and a `fetch` for them. We use neither, and they cost memory. */
const withoutTypedKubernetesApis: Plugin = {
  name: 'without-typed-kubernetes-apis',
  setup(bundler) {
    bundler.onLoad({ filter: /client-node.dist.gen.index\.js$/ }, () => ({
      contents: "export * from './configuration.js'; export * from './servers.js'",
    }))
    bundler.onLoad({ filter: /node_modules.node-fetch.lib.index\.m?js$/ }, () => ({
      contents: 'export default undefined; export const Headers = undefined',
    }))
  },
}

/** To import `node:http` is to read all of its exports, and its `WebSocket` loads Node's whole `fetch` client. */
const withoutFetchClient: Plugin = {
  name: 'without-fetch-client',
  setup(bundler) {
    const names = Object.keys(http).filter((name) => !Object.getOwnPropertyDescriptor(http, name)?.get)
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'require-call' ? undefined : { path: 'http', namespace: 'required' },
    )
    bundler.onLoad({ filter: /^http$/, namespace: 'required' }, () => ({
      contents: `const http = require('node:http'); export default http; export const { ${names} } = http`,
    }))
  },
}

/**
 * The sandbox and the tour use whole SDK clients. They get a copy of their own, or the operator and the other
 * commands would load every operation with them.
 */
const withOwnClientsForSandbox: Plugin = {
  name: 'with-own-clients-for-sandbox',
  setup(bundler) {
    const suffix = '?whole'
    bundler.onResolve({ filter: /^(@aws-sdk\/client-|\.)/ }, async (asked) => {
      const { path, importer, resolveDir, kind, pluginData } = asked
      const whole = path.startsWith('.') ? pluginData === suffix : /packages.(sandbox|cli)/.test(importer)
      if (!whole) return undefined
      return { ...(await bundler.resolve(path, { resolveDir, kind })), suffix }
    })
    bundler.onLoad({ filter: /@aws-sdk.client-.*\.js$/ }, async (file) =>
      file.suffix ? { contents: await readFile(file.path), pluginData: suffix } : undefined,
    )
  },
}

await rm('dist', { recursive: true, force: true })

// The library leaves its dependencies to npm, so that a program has one copy of each. The few that only the sandbox
// needs are inside its entry point, so that it runs without the optional dependencies.
const library = await build({
  ...shared,
  entryPoints: { index: 'packages/core/src/index.ts', sandbox: 'packages/sandbox/src/index.ts' },
  outdir: 'dist/lib',
  external: Object.keys(manifest.dependencies),
  metafile: true,
})
const inLibrary = await bundledIn(library.metafile)
await writeFile('dist/lib/NOTICES', await noticesOf(inLibrary))

// The command carries its dependencies: it starts several times sooner, and `dist/bin` is all that the image needs.
const command = await build({
  ...shared,
  entryPoints: { evenkeel: 'packages/cli/src/main.ts' },
  outdir: 'dist/bin',
  minify: true,
  mainFields: ['module', 'main'],
  // Some dependencies are CommonJS, and `require` Node's own modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  // Only a cloud assembly needs these, so they are left to npm, and the operator's image is without them.
  external: ['@aws-cdk/*'],
  metafile: true,
  plugins: [withoutTypedKubernetesApis, withoutFetchClient, withOwnClientsForSandbox],
})
await writeFile(manifest.bin.evenkeel, `#!/usr/bin/env node\n${await readFile(manifest.bin.evenkeel)}`)
await chmod(manifest.bin.evenkeel, 0o755)
await writeFile('dist/bin/package.json', '{"type":"module"}\n')
const inCommand = await bundledIn(command.metafile)
await writeFile('dist/bin/NOTICES', await noticesOf(inCommand))

const problems = auditProblems([...inLibrary, ...inCommand], manifest)
if (problems.length > 0) {
  console.error(problems.join('\n'))
  process.exit(1)
}

execSync('tsc --project tsconfig.declarations.json', { stdio: 'inherit' })
// Node can `require` an ES module, but under `module: node16` TypeScript lets CommonJS see only CommonJS types.
await cp('dist/types', 'dist/types-cjs', { recursive: true })
await writeFile('dist/types-cjs/package.json', '{"type":"commonjs"}\n')
