import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'

export class ProgramsMissing extends Error {}

/** The `bin` folder of some conda-forge packages, installed into the user's cache on first use. */
export async function condaPrograms(
  name: string,
  packages: string[],
  onInstall?: () => void,
): Promise<string> {
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'evenkeel')
  const prefix = join(cache, name)
  // Written last, so that an interrupted install is made again.
  const complete = join(prefix, '.complete')
  if (!existsSync(complete)) {
    const run = promisify(execFile)
    await run('micromamba', ['--version']).catch(() => {
      throw new ProgramsMissing(`Install micromamba, which fetches ${packages.join(', ')} from conda-forge.`)
    })
    onInstall?.()
    await mkdir(cache, { recursive: true })
    const create = ['create', '--yes', '--quiet', '--override-channels', '--channel', 'conda-forge']
    await run('micromamba', [...create, '--prefix', prefix, ...packages]).catch((error) => {
      throw new ProgramsMissing(`micromamba could not install ${packages.join(', ')}: ${error.stderr}`)
    })
    await writeFile(complete, '')
  }
  return join(prefix, 'bin')
}

const NEEDED = ['etcd', 'kube-apiserver', 'kubectl']

/** The folder with etcd, kube-apiserver and kubectl. */
export async function kubernetesPrograms(onInstall?: () => void): Promise<string> {
  const given = process.env.KUBEBUILDER_ASSETS
  const missing = given && NEEDED.find((program) => !existsSync(join(given, program)))
  if (missing) throw new ProgramsMissing(`KUBEBUILDER_ASSETS is ${given}, which has no ${missing}.`)
  if (given) return given
  return condaPrograms('kubernetes', ['kubernetes-server', 'kubernetes-client', 'etcd'], onInstall).catch(
    (error) => {
      const other = `Or set KUBEBUILDER_ASSETS to a folder with ${NEEDED.join(', ')}, as setup-envtest makes.`
      throw new ProgramsMissing(`There is no Kubernetes control plane to run. ${error.message} ${other}`)
    },
  )
}
