import type { Story } from './story.ts'

export const ecsServiceStories: Story[] = []
