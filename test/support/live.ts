import { startSandbox } from '@evenkeel/sandbox'

/** A sandbox in real time, sped up, for tests that run evenkeel as a process. The fixtures take it for a world. */
export async function openLiveWorld(options = {}) {
  const sandbox = await startSandbox({ speed: 600, quotas: false, ...options })
  const calls = () => sandbox.calls.filter((call) => call.accessKeyId !== 'sandbox')
  return {
    sandbox,
    env: { ...sandbox.env, AWS_ACCESS_KEY_ID: 'evenkeel' },
    client: (Client, config) => new Client({ ...sandbox.config, maxAttempts: 1, ...config }),
    calls,
    writes: () =>
      calls()
        .filter((call) => call.write)
        .map((call) => call.operation),
    forget: () => sandbox.calls.splice(0),
    close: () => sandbox.stop(),
  }
}
