import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'

const OUTPUT_KEPT = 200_000

/** A child process that never outlives this one. */
export class Daemon {
  readonly process: ChildProcess
  /** The end of what it has printed. */
  output = ''
  /** Its exit status, or the signal that ended it. */
  readonly exited: Promise<number | string>
  private running = true

  constructor(
    private readonly program: string,
    args: string[],
    env: Record<string, string | undefined> = {},
  ) {
    this.process = spawn(program, args, {
      env: { ...process.env, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    })
    const keep = (chunk: unknown) => {
      this.output = (this.output + chunk).slice(-OUTPUT_KEPT)
    }
    this.process.stdout?.on('data', keep)
    this.process.stderr?.on('data', keep)
    const kill = () => this.process.kill('SIGKILL')
    // Each daemon needs a listener, and many at once are no leak.
    process.setMaxListeners(process.getMaxListeners() + 1).once('exit', kill)
    this.exited = once(this.process, 'close')
      .then(([code, signal]) => code ?? signal)
      .catch((error) => {
        keep(error)
        return 'failed to start'
      })
      .finally(() => {
        this.running = false
        process.off('exit', kill).setMaxListeners(process.getMaxListeners() - 1)
      })
  }

  /** Waits until the probe passes. Throws, with its last output, if it ends or takes too long. */
  async until(probe: () => unknown, limit = 90_000): Promise<this> {
    const passes = async () => probe()
    const deadline = Date.now() + limit
    while (this.running && Date.now() < deadline) {
      if (await passes().catch(() => false)) return this
      await sleep(50)
    }
    await this.stop('SIGKILL')
    throw new Error(`${this.program} did not become ready:\n${this.output.slice(-2000)}`)
  }

  stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | string> {
    this.process.kill(signal)
    return this.exited
  }
}
