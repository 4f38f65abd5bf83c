import { mapStrings } from '../data.ts'
import type { Change } from './decision.ts'

export const HIDDEN = '(hidden)'
/** A shorter value turns up by chance inside ids and digests, which sealing would then tie to it. */
const SHORTEST_SEALED_PART = 8

const placeholder = (name: string) => `$(secret:${name})`

/** The variables whose values are still missing from something that was sealed. */
export const sealedIn = (value: unknown): string[] =>
  [...String(value).matchAll(/\$\(secret:([^)]+)\)/g)].map(([, name]) => name as string)

/** The values that one object read from Secrets, and the means to keep them out of everything it shows. */
export class Secrets {
  private readonly values = new Map<string, string>()
  private pattern?: RegExp

  get any(): boolean {
    return this.values.size > 0
  }

  add(name: string, value: string): void {
    if (value.trim() === '') return
    this.values.set(name, value)
    // AWS echoes input back trimmed, escaped or encoded.
    const forms = [...this.values.values()].flatMap((each) => [
      each,
      each.trim(),
      JSON.stringify(each).slice(1, -1),
      encodeURIComponent(each.toWellFormed()),
      ...each.split('\n').filter((line) => line.length >= SHORTEST_SEALED_PART),
    ])
    const escaped = forms.sort((a, b) => b.length - a.length).map((form) => form.replace(/[^\w]/g, '\\$&'))
    this.pattern = new RegExp(escaped.join('|'), 'g')
  }

  redact<T>(value: T): T {
    const { pattern } = this
    return pattern ? mapStrings(value, (text) => text.replace(pattern, HIDDEN)) : value
  }

  /** A live value may be an earlier secret that we no longer know, so `everHeld` hides them all. */
  redactChanges(changes: Change[], everHeld: boolean): Change[] {
    return changes.map((change) => {
      const hide = (everHeld || this.any) && change.from !== undefined && !isFigure(change.from)
      return this.redact(hide ? { ...change, from: HIDDEN } : change)
    })
  }

  /** Memory must come back whole, so its secrets are swapped for their names instead of being hidden. */
  seal<T>(memory: T): T {
    return this.swap(memory, (text, name, value) =>
      text === value || value.length >= SHORTEST_SEALED_PART
        ? text.replaceAll(value, () => placeholder(name))
        : text,
    )
  }

  unseal<T>(memory: T): T {
    return this.swap(memory, (text, name, value) => text.replaceAll(placeholder(name), () => value))
  }

  private swap<T>(memory: T, change: (text: string, name: string, value: string) => string): T {
    if (!this.any) return memory
    return mapStrings(memory, (text) =>
      [...this.values].reduce((result, [name, value]) => change(result, name, value), text),
    )
  }
}

/** Variables are text, so no number or boolean ever came from a Secret. */
const isFigure = (value: unknown) => typeof value === 'number' || typeof value === 'boolean'
