import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** An empty folder. It goes when `remove` is called, or else when the process exits. */
export function temporaryFolder(purpose) {
  const folder = mkdtempSync(join(tmpdir(), `evenkeel-${purpose}-`))
  function remove() {
    process.off('exit', remove)
    rmSync(folder, { recursive: true, force: true })
  }
  process.once('exit', remove)
  return { folder, remove }
}
