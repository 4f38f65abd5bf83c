import { styleText } from 'node:util'

/** Names and messages come from manifests and from AWS. They stay text: no escape, no new line, no reordering. */
export const printable = (text: string): string =>
  text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    /\s/.test(character) ? ' ' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

const COLOURS = {
  Ready: 'green',
  Deleted: 'green',
  Reconciling: 'yellow',
  Suspended: 'gray',
  Stalled: 'red',
} as const

export const coloured = (state: keyof typeof COLOURS, text: string, stream: NodeJS.WriteStream): string =>
  stream.isTTY && stream.hasColors() ? styleText(COLOURS[state], text) : text

export const printJson = (value: unknown): void => console.log(JSON.stringify(value, null, 2))
