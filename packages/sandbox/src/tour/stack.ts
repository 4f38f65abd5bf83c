import type { Story } from './story.ts'

export const stackStories: Story[] = []
