import type { Story } from './story.ts'

export const edgeFunctionStories: Story[] = []
