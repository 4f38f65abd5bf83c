import type { Task } from '@aws-sdk/client-ecs'
import { nameIn } from '../../../aws/ecs/read.ts'
import { ecs } from '../../../aws/ecs/services.ts'
import { hash } from '../../../hash.ts'
import type { Write } from '../../../model/decision.ts'
import type { Memory } from '../memory.ts'
import type { Settings } from '../settings.ts'
import type { Spec } from '../spec.ts'
import { launch } from '../tasks/launch.ts'
import { creationOf, updateFor } from '../update.ts'
import type { View } from '../view.ts'
import { send } from '../writes.ts'
import { groupOf, startedBy } from './labels.ts'
import type { Intent, Job } from './progress.ts'

/** Where the service's own tasks will run once this release is made. */
function launchSettings(view: View): Settings {
  const { wanted } = view.observed
  const settings = view.service
    ? { ...view.live, ...updateFor([...view.difference.release, ...view.difference.settings], view.live) }
    : creationOf(wanted)
  return { ...settings, launchType: wanted.launchType ?? settings.launchType }
}

export function runTask(view: View, taskDefinition: string, job: Job, { after }: Intent): Write<Memory> {
  const { spec } = view
  const clientToken = hash([startedBy(spec), job.key, after], 32)
  return {
    reason: 'RunningTask',
    summary: `Run ${job.name} of ${taskDefinition}`,
    id: clientToken,
    unrepeatable: true,
    async perform(aws) {
      await send(
        launch(aws, launchSettings(view), {
          cluster: nameIn(spec.cluster),
          taskDefinition,
          overrides: { containerOverrides: [{ name: job.container, command: job.command }] },
          startedBy: startedBy(spec),
          group: groupOf(job.key),
          clientToken,
        }),
      )
    },
  }
}

export const stopTask = ({ cluster }: Spec, { taskArn = '' }: Task, reason: string): Write<Memory> => ({
  reason: 'StoppingTask',
  summary: `Stop task ${nameIn(taskArn)}`,
  blameless: true,
  async perform(aws) {
    await aws.use(ecs).stopTask({ cluster: nameIn(cluster), task: taskArn, reason })
  },
})
