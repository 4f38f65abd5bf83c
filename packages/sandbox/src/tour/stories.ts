import { apiDeploymentStory } from './api-deployment.ts'
import { concurrencyAliasStories } from './concurrency-alias.ts'
import { ecsServiceStories } from './ecs-service.ts'
import { edgeFunctionStories } from './edge-function.ts'
import { stackStories } from './stack.ts'
import type { Story } from './story.ts'

export const stories: Story[] = [
  apiDeploymentStory,
  ...ecsServiceStories,
  ...concurrencyAliasStories,
  ...edgeFunctionStories,
  ...stackStories,
]
