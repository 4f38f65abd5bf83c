import { Fault } from '@evenkeel/sandbox'
import { createApi } from './apis.fixtures.ts'

const uriOf = (revision) => `https://backend.example/revision/${revision}`
const replace = (path, value) => ({ patchOperations: [{ op: 'replace', path, value }] })

/** A revision is an edit of the API, and a stage variable to go with it. AWS refuses to deploy `bad`. */
export const subject = {
  kind: 'ApiDeployment',
  async arrange(world) {
    const api = await createApi(world)
    const revisionIn = (snapshot) => snapshot?.methods[api.route].methodIntegration.uri.split('/').at(-1)
    const prepare = (revision) =>
      api.aws.updateIntegration({ ...api.at, ...replace('/uri', uriOf(revision)) })
    const refusal = new Fault('BadRequestException', 'Invalid integration')
    world.sandbox.intercept(({ operation }) =>
      operation === 'CreateDeployment' && revisionIn(api.state().snapshot()) === 'bad' ? refusal : undefined,
    )
    await prepare(1)
    return {
      object: (revision, extraSpec) => api.object({ variables: { revision }, ...extraSpec }, 'subject'),
      prepare,
      serving() {
        const revision = revisionIn(api.serving())
        return revision && (api.stage().variables?.revision === revision ? Number(revision) : 'mixed')
      },
      existing: () =>
        api.aws.createDeployment({ restApiId: api.id, stageName: 'prod', variables: { revision: '1' } }),
      drift: () =>
        api.aws.updateStage({
          restApiId: api.id,
          stageName: 'prod',
          ...replace('/variables/revision', 'other'),
        }),
      async override() {
        const { id } = await api.aws.createDeployment({ restApiId: api.id })
        await api.aws.updateStage({ restApiId: api.id, stageName: 'prod', ...replace('/deploymentId', id) })
      },
      destroy: () => api.aws.deleteStage({ restApiId: api.id, stageName: 'prod' }),
      async bystander() {
        const unused = await api.deployFromConsole('bystander')
        await api.deployFromConsole('bystander')
        return () =>
          JSON.stringify([
            api.deployments().includes(unused),
            api.stage('bystander'),
            api.serving('bystander'),
          ])
      },
      leftovers: () => ({ stages: api.state().stages.all().length, deployments: api.deployments().length }),
    }
  },
}
