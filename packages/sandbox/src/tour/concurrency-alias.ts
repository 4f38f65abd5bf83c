import type { Story } from './story.ts'

export const concurrencyAliasStories: Story[] = []
