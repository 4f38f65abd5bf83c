import type { Place } from '../place.ts'
import { locationOf, s3 } from '../s3/s3.ts'
import { fail } from '../service.ts'
import type { ChangeSet } from './change-set.ts'
import type { Stack } from './stack.ts'
import { invalid } from './template.ts'

/** The stacks and change sets of one account and region. */
export class Registry {
  /** By id, deleted ones included. */
  readonly stacks = new Map<string, Stack>()
  /** Those that are neither executed nor deleted. */
  changeSets: ChangeSet[] = []
  private readonly tokens = new Set<string>()

  constructor(readonly place: Place) {}

  /** Puts a template behind a URL, as uploading it to S3 would. */
  upload(url: string, text: string): void {
    this.place.get(s3).objects.set(locationOf(url) ?? url, Buffer.from(text))
  }

  fetch(url: string): string {
    const location = locationOf(url) ?? invalid('TemplateURL must be a supported URL.')
    const object = this.place.get(s3).objects.get(location)
    return Buffer.from(object ?? invalid('S3 error: The specified key does not exist.')).toString()
  }

  /** A deleted stack answers only to its id. */
  find(name = ''): Stack | undefined {
    return this.stacks.get(name) ?? this.live().find((each) => each.name === name)
  }

  live(): Stack[] {
    return [...this.stacks.values()].filter((each) => each.status !== 'DELETE_COMPLETE')
  }

  get(name?: string): Stack {
    return this.find(name) ?? invalid(`Stack [${name}] does not exist`)
  }

  findChangeSet(name: string, stackName?: string): ChangeSet | undefined {
    const stack = this.find(stackName)
    return this.changeSets
      .flatMap((each) => each.family())
      .find((each) => each.id === name || (each.stack === stack && each.request.name === name))
  }

  changeSet(name: string, stackName?: string): ChangeSet {
    if (!name.startsWith('arn:')) this.get(stackName)
    return (
      this.findChangeSet(name, stackName) ??
      fail('ChangeSetNotFoundException', `ChangeSet [${name}] does not exist`)
    )
  }

  changeSetsOf(stack: Stack): ChangeSet[] {
    return this.changeSets.filter((each) => each.stack === stack)
  }

  /** Once a stack has moved on, the change sets that were made for it cannot be executed. */
  outdateChangeSets(stack: Stack): void {
    for (const each of this.changeSetsOf(stack)) each.execution = 'OBSOLETE'
  }

  dropChangeSets(stack: Stack): void {
    this.changeSets = this.changeSets.filter((each) => each.stack !== stack)
  }

  /** A request's token works once. */
  spend(token: string | undefined): void {
    if (token === undefined) return
    if (!/^[a-zA-Z0-9][-a-zA-Z0-9]{0,127}$/.test(token)) {
      invalid(`Value '${token}' at 'clientRequestToken' failed to satisfy constraint`)
    }
    if (this.tokens.has(token)) fail('TokenAlreadyExistsException', `Token ${token} already exists.`)
    this.tokens.add(token)
  }
}
