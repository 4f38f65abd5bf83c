import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

export const ROOT = fileURLToPath(new URL('../..', import.meta.url))
/** The built command. `npm test` builds it first. */
export const COMMAND = `${ROOT}dist/bin/evenkeel.js`

/** Runs a program to its end, whatever its exit status. */
export async function run(program, args, { env = {}, input = '', cwd = undefined } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } })
  child.stdin.on('error', () => {}).end(input)
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  return { status, stdout, stderr }
}

export const evenkeel = (args, options) => run(process.execPath, [COMMAND, ...args], options)
