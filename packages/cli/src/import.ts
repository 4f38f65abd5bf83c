import { importResource } from '@evenkeel/core'
import { stringify } from 'yaml'
import { printJson } from './terminal.ts'

export async function printImport(
  kind: string,
  values: string[],
  { output, ...options }: { region?: string; showSecrets?: boolean; output: 'yaml' | 'json' },
  signal: AbortSignal,
): Promise<void> {
  const manifest = await importResource(kind, values, { ...options, signal })
  if (output === 'json') printJson(manifest)
  // kubectl reads YAML 1.1, where an unquoted `on` or `010` is not text.
  else process.stdout.write(stringify(manifest, { compat: 'yaml-1.1', lineWidth: 0 }))
}
