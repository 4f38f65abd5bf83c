import { defineConfig } from 'vitest/config'
import { LongestFirst } from './test/support/sequencer.ts'

const TESTS = ['packages/*/src/**/*.test.ts', 'test/**/*.test.ts']

/**
 * These mock a module or the timers, or change what the SDK reads only once, so each has a process of its own. The
 * others share processes, so that the SDK is loaded and warmed up once and not for each file.
 */
const APART = [
  'packages/operator/src/{api,lease,watch}.test.ts',
  'packages/core/src/aws/credentials.test.ts',
  'test/{network,profile}.test.ts',
]

export const everyFile = {
  // With their default heaps, the tests and the Go programs that they start spend much time collecting garbage.
  execArgv: ['--max-semi-space-size=64'],
  // More than one thread would only have those programs contend with the other tests.
  env: { GOGC: '300', GOMAXPROCS: '1' },
  setupFiles: 'test/support/isolate.ts',
  testTimeout: 180_000,
  hookTimeout: 180_000,
}

export default defineConfig({
  test: {
    globalSetup: ['test/support/programs.ts', 'test/support/iam.ts', 'test/support/sample.ts'],
    // One more than the cores of a small machine, because tests of a cluster often wait.
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          ...everyFile,
          name: 'shared',
          include: TESTS,
          exclude: APART,
          isolate: false,
          unstubEnvs: true,
        },
      },
      { test: { ...everyFile, name: 'apart', include: APART } },
    ],
  },
})
