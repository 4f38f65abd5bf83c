import type { Tag } from '@aws-sdk/client-ecs'
import { fail } from '../service.ts'
import { checkTags } from '../tags.ts'

export const invalid = (message: string): never => fail('InvalidParameterException', message)
export const refuse = (message: string): never => fail('ClientException', message)

export function atMost<Item>(items: Item[], most: number, name: string): Item[] {
  if (items.length === 0) invalid(`${name} cannot be empty.`)
  if (items.length > most) invalid(`${name} can have at most ${most} items.`)
  return items
}

export function withTags(existing: Tag[], added: Tag[] = []): Tag[] {
  const all = [...existing.filter((tag) => !added.some(({ key }) => key === tag.key)), ...added]
  checkTags(Object.fromEntries(all.map(({ key = '', value = '' }) => [key, value])), {
    tooMany: () => invalid('A resource can have at most 50 tags.'),
    invalid: () =>
      invalid(
        'Some tags contain invalid characters. Valid characters: UTF-8 letters, spaces, numbers and _ . / = + - : @.',
      ),
  })
  return all
}
