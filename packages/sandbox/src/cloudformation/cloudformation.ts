import type {
  Capability,
  CloudFormation,
  CreateStackInput,
  UpdateStackInput,
} from '@aws-sdk/client-cloudformation'
import { page } from '../paging.ts'
import type { Place } from '../place.ts'
import { locationOf, s3 } from '../s3/s3.ts'
import { fail, type Operations, type SimulatedService } from '../service.ts'
import { ChangeSet, NO_UPDATES } from './change-set.ts'
import { type Definition, define, describeParameters, isNoEcho } from './definition.ts'
import { describe, describeResource, summarise } from './descriptions.ts'
import type { Resource } from './provider.ts'
import { type Registry, Stack } from './stack.ts'
import { capabilityFor, invalid, parseTemplate } from './template.ts'

const LARGEST_BODY = 51_200
const PAGE = 100
const UPDATABLE = /^((CREATE|UPDATE)_(COMPLETE|FAILED)|(UPDATE|IMPORT)_ROLLBACK_COMPLETE|IMPORT_COMPLETE)$/

type Source = Pick<UpdateStackInput, 'TemplateBody' | 'TemplateURL' | 'UsePreviousTemplate'>
type Settings = Pick<CreateStackInput, 'Parameters' | 'Tags' | 'Capabilities'>

class Stacks implements Registry {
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

  /** The properties of each resource that a stack has now. */
  serving(name: string): Record<string, Resource['properties']> | undefined {
    const resources = this.find(name)?.resources
    const alive = [...(resources ?? [])].filter(
      ([, each]) => !/^(DELETE_(COMPLETE|SKIPPED)|CREATE_FAILED)/.test(each.status),
    )
    return resources && Object.fromEntries(alive.map(([logicalId, each]) => [logicalId, each.properties]))
  }

  readonly views = { serving: ({ stack = '' }: Record<string, string>) => this.serving(stack) }

  private get(name?: string): Stack {
    return this.find(name) ?? invalid(`Stack [${name}] does not exist`)
  }

  private findChangeSet(name: string, stackName?: string): ChangeSet | undefined {
    const stack = this.find(stackName)
    return this.changeSets
      .flatMap((each) => each.family())
      .find((each) => each.id === name || (each.stack === stack && each.request.name === name))
  }

  private changeSet(name: string, stackName?: string): ChangeSet {
    if (!name.startsWith('arn:')) this.get(stackName)
    return (
      this.findChangeSet(name, stackName) ??
      fail('ChangeSetNotFoundException', `ChangeSet [${name}] does not exist`)
    )
  }

  private text({ TemplateBody, TemplateURL, UsePreviousTemplate }: Source, stack?: Stack): string {
    if (Buffer.byteLength(TemplateBody ?? '') > LARGEST_BODY)
      invalid(
        `1 validation error detected: Value '${TemplateBody}' at 'templateBody' failed to satisfy constraint: Member must have length less than or equal to ${LARGEST_BODY}`,
      )
    const text = UsePreviousTemplate
      ? stack?.definition?.text
      : TemplateURL
        ? this.fetch(TemplateURL)
        : TemplateBody
    return text ?? invalid('Either Template URL or Template Body must be specified.')
  }

  private define(input: Source & Settings, stack?: Stack): Definition {
    const previous = stack?.definition
    const tags = input.Tags
      ? Object.fromEntries(input.Tags.map((tag) => [tag.Key, tag.Value]))
      : previous?.tags
    const definition = define(this.text(input, stack), input.Parameters ?? [], tags ?? {}, previous)
    const needed = capabilityFor(definition.template)
    if (needed && !input.Capabilities?.some((each) => each === needed || each === 'CAPABILITY_NAMED_IAM'))
      fail('InsufficientCapabilitiesException', `Requires capabilities : [${needed}]`)
    return definition
  }

  private updatable(stack: Stack): Stack {
    if (UPDATABLE.test(stack.status)) return stack
    return invalid(`Stack:${stack.id} is in ${stack.status} state and can not be updated.`)
  }

  private spend(token: string | undefined): string | undefined {
    if (token === undefined) return token
    if (!/^[a-zA-Z0-9][-a-zA-Z0-9]{0,127}$/.test(token))
      invalid(`Value '${token}' at 'clientRequestToken' failed to satisfy constraint`)
    if (this.tokens.has(token)) fail('TokenAlreadyExistsException', `Token ${token} already exists.`)
    this.tokens.add(token)
    return token
  }

  private deploy(
    stack: Stack,
    definition: Definition,
    input: Pick<
      CreateStackInput,
      'ClientRequestToken' | 'DisableRollback' | 'RetainExceptOnCreate' | 'RoleARN' | 'Capabilities'
    >,
  ) {
    if (stack.status.endsWith('_FAILED') && !input.DisableRollback)
      invalid(
        `This stack is currently in a non-terminal [${stack.status}] state. To update the stack from this state, please use the disable-rollback parameter.`,
      )
    const token = this.spend(input.ClientRequestToken)
    stack.disableRollback = input.DisableRollback === true
    stack.retainExceptOnCreate = input.RetainExceptOnCreate === true
    stack.roleArn = input.RoleARN ?? stack.roleArn
    stack.capabilities = input.Capabilities
    for (const each of this.changeSets) if (each.stack === stack) each.execution = 'OBSOLETE'
    stack.begin(
      token,
      stack.status === 'REVIEW_IN_PROGRESS' ? stack.create(definition) : stack.update(definition),
    )
    return { StackId: stack.id }
  }

  private dropChangeSets(stack: Stack): void {
    this.changeSets = this.changeSets.filter((each) => each.stack !== stack)
  }

  readonly operations: Operations<CloudFormation> = {
    createStack: (input) => {
      const found = this.find(input.StackName)
      if (found && found.status !== 'REVIEW_IN_PROGRESS')
        fail('AlreadyExistsException', `Stack [${input.StackName}] already exists`)
      const definition = this.define(input)
      const stack = found ?? new Stack(this, input.StackName)
      stack.protected = input.EnableTerminationProtection === true
      return this.deploy(stack, definition, input)
    },
    updateStack: (input) => {
      const stack = this.updatable(this.get(input.StackName))
      const definition = this.define(input, stack)
      const trial = new ChangeSet(this, stack, { name: 'trial', nested: false, definition })
      trial.compute()
      if (trial.status === 'FAILED' && !(trial.empty && definition.template.Transform))
        invalid(trial.empty ? NO_UPDATES : String(trial.reason))
      return this.deploy(stack, definition, input)
    },
    createChangeSet: (input) => {
      const { StackName, ChangeSetName: name, ClientToken: clientToken } = input
      if (!/^[a-zA-Z][-a-zA-Z0-9]{0,127}$/.test(name))
        invalid(`Value '${name}' at 'changeSetName' failed to satisfy constraint`)
      const found = this.find(StackName)
      if (input.ChangeSetType !== 'CREATE') this.updatable(this.get(StackName))
      else if (found && found.status !== 'REVIEW_IN_PROGRESS')
        invalid(
          `Stack [${StackName}] already exists and cannot be created again with the changeSet [${name}].`,
        )
      const twin = this.findChangeSet(name, StackName)
      if (twin && (!clientToken || twin.request.clientToken !== clientToken))
        fail(
          'AlreadyExistsException',
          `ChangeSet ${name} cannot be created due to a mismatch with existing attribute ClientToken`,
        )
      if (twin) return { Id: twin.id, StackId: twin.stack.id }

      const definition = this.define(input, found)
      const stack = found ?? new Stack(this, StackName)
      if (!found) stack.enter('REVIEW_IN_PROGRESS', 'User Initiated')
      const nested = input.IncludeNestedStacks === true
      const set = new ChangeSet(this, stack, {
        name,
        nested,
        definition,
        clientToken,
        roleArn: input.RoleARN,
        capabilities: input.Capabilities,
      })
      this.changeSets.push(set)
      this.place.after(
        4000 + 20 * Object.keys(definition.template.Resources).length,
        () => set.execution === 'OBSOLETE' || set.compute(),
      )
      return { Id: set.id, StackId: stack.id }
    },
    describeChangeSet: ({ ChangeSetName, StackName, NextToken: token }) => {
      const set = this.changeSet(ChangeSetName, StackName)
      const [changes, NextToken] = page(set.changes, token, PAGE)
      return {
        ...summarise(set),
        Parameters: set.request.definition && describeParameters(set.request.definition),
        Changes: changes.map((ResourceChange) => ({ Type: 'Resource', ResourceChange })),
        NextToken,
      }
    },
    listChangeSets: ({ StackName, NextToken: token }) => {
      const stack = this.get(StackName)
      const [sets, NextToken] = page(
        this.changeSets.filter((each) => each.stack === stack),
        token,
        PAGE,
      )
      return { Summaries: sets.map(summarise), NextToken }
    },
    executeChangeSet: (input) => {
      const set = this.changeSet(input.ChangeSetName, input.StackName)
      const { stack, request } = set
      if (set.execution !== 'AVAILABLE') {
        const status =
          set.execution === 'OBSOLETE' ? 'execution status of [OBSOLETE]' : `status of [${set.status}]`
        fail(
          'InvalidChangeSetStatusException',
          `ChangeSet [${set.id}] cannot be executed in its current ${status}`,
        )
      }
      this.deploy(stack, request.definition as Definition, {
        ...input,
        RoleARN: request.roleArn,
        Capabilities: request.capabilities,
      })
      stack.changeSetId = set.id
      this.dropChangeSets(stack)
    },
    deleteChangeSet: ({ ChangeSetName, StackName }) => {
      const set = this.findChangeSet(ChangeSetName, StackName)
      if (set?.status === 'CREATE_PENDING' && set.execution !== 'OBSOLETE')
        fail('InvalidChangeSetStatusException', `Cannot delete ChangeSet in status ${set.status}`)
      this.changeSets = this.changeSets.filter((each) => each !== set)
    },
    cancelUpdateStack: ({ StackName, ClientRequestToken }) => {
      const stack = this.get(StackName)
      if (stack.status !== 'UPDATE_IN_PROGRESS')
        invalid('CancelUpdateStack cannot be called from current stack status')
      if (this.place.is('cancelReplacesToken')) stack.token = ClientRequestToken
      stack.cancelled = true
      stack.enter('UPDATE_ROLLBACK_IN_PROGRESS', 'User Initiated')
    },
    continueUpdateRollback: ({ StackName, ResourcesToSkip = [], ClientRequestToken }) => {
      const stack = this.get(StackName)
      if (stack.status !== 'UPDATE_ROLLBACK_FAILED')
        invalid('RollbackUpdatedStack cannot be called from current stack status')
      const wrong = ResourcesToSkip.filter((name) => !stack.skippable().includes(name))
      if (wrong.length > 0)
        invalid(`Only the resources in UPDATE_FAILED state can be skipped: [${wrong.join(', ')}]`)
      stack.begin(this.spend(ClientRequestToken), stack.rollBack('User Initiated', ResourcesToSkip))
    },
    rollbackStack: ({ StackName, RetainExceptOnCreate, ClientRequestToken }) => {
      const stack = this.get(StackName)
      if (!/^(CREATE|UPDATE)_FAILED$/.test(stack.status))
        invalid('RollbackStack cannot be called from current stack status')
      stack.retainExceptOnCreate = RetainExceptOnCreate === true
      for (const each of this.changeSets) if (each.stack === stack) each.execution = 'OBSOLETE'
      const undo = () =>
        this.place.is('rollbackDeletesNewStack') ? stack.delete([], true) : stack.undoCreate('User Initiated')
      stack.begin(
        this.spend(ClientRequestToken),
        stack.wasEverStable ? stack.rollBack('User Initiated') : undo(),
      )
      return { StackId: stack.id }
    },
    deleteStack: ({ StackName, RetainResources = [], ClientRequestToken }) => {
      const stack = this.find(StackName)
      if (!stack && this.place.is('deletingAbsentStackFails')) this.get(StackName)
      if (!stack || /^DELETE_(COMPLETE|IN_PROGRESS)/.test(stack.status)) return
      if (stack.root.protected)
        invalid(`Stack [${stack.name}] cannot be deleted while TerminationProtection is enabled`)
      const abortable = stack.status === 'CREATE_IN_PROGRESS' && !this.place.is('createCannotBeAborted')
      if (/(?<!REVIEW)_IN_PROGRESS$/.test(stack.status) && !abortable)
        invalid(`Stack [${stack.name}] cannot be deleted while in status ${stack.status}`)
      if (RetainResources.length > 0 && stack.status !== 'DELETE_FAILED')
        invalid(
          `Invalid operation on stack [${stack.id}]. When you delete a stack, specify which resources to retain only when the stack is in the DELETE_FAILED state.`,
        )
      if (
        RetainResources.some(
          (name) => (stack.resources.get(name)?.status ?? 'DELETE_COMPLETE') === 'DELETE_COMPLETE',
        )
      )
        invalid('The specified resources to retain must be in a valid state.')
      this.dropChangeSets(stack)
      stack.begin(this.spend(ClientRequestToken), stack.delete(RetainResources))
    },
    updateTerminationProtection: ({ StackName, EnableTerminationProtection }) => {
      const stack = this.get(StackName)
      stack.protected = EnableTerminationProtection
      return { StackId: stack.id }
    },
    describeStacks: ({ StackName, NextToken: token }) => {
      const all = StackName
        ? [this.find(StackName) ?? invalid(`Stack with id ${StackName} does not exist`)]
        : this.live()
      const [stacks, NextToken] = page(all, token, PAGE)
      return { Stacks: stacks.map(describe), NextToken }
    },
    listStacks: ({ StackStatusFilter, NextToken: token }) => {
      const all = [...this.stacks.values()].filter((each) => StackStatusFilter?.includes(each.status) ?? true)
      const [stacks, NextToken] = page(all, token, PAGE)
      return { StackSummaries: stacks.map(describe), NextToken }
    },
    describeStackEvents: ({ StackName, NextToken: token }) => {
      const { events } = this.get(StackName)
      // The token counts from the oldest, so that new events do not shift the pages.
      const end = token ? Number(token) : events.length
      const start = Math.max(0, end - PAGE)
      return {
        StackEvents: events.slice(start, end).reverse(),
        NextToken: start > 0 ? String(start) : undefined,
      }
    },
    listStackResources: ({ StackName, NextToken: token }) => {
      const [resources, NextToken] = page([...this.get(StackName).resources.values()], token, PAGE)
      return { StackResourceSummaries: resources.map(describeResource), NextToken }
    },
    describeStackResources: ({ StackName }) => ({
      StackResources: [...this.get(StackName).resources.values()].slice(0, PAGE).map(describeResource),
    }),
    getTemplate: ({ StackName, ChangeSetName, TemplateStage }) => {
      const { definition } = ChangeSetName
        ? this.changeSet(ChangeSetName, StackName).request
        : this.get(StackName)
      const processed = definition?.template.Transform && TemplateStage !== 'Original'
      const text = processed
        ? JSON.stringify({ ...definition.template, Transform: undefined })
        : definition?.text
      return {
        TemplateBody: this.place.is('getTemplateLosesUnicode') ? text?.replace(/\P{ASCII}/gu, '?') : text,
      }
    },
    getTemplateSummary: (input) => {
      const stack = input.StackName ? this.get(input.StackName) : undefined
      const template = parseTemplate(this.text({ ...input, UsePreviousTemplate: !!stack }, stack))
      const capability = capabilityFor(template) as Capability | undefined
      return {
        Parameters: Object.entries(template.Parameters ?? {}).map(([key, { Type, Default }]) => ({
          ParameterKey: key,
          ParameterType: Type,
          DefaultValue: Default === undefined ? undefined : String(Default),
          NoEcho: isNoEcho(template, key),
        })),
        Capabilities: capability && [capability],
        DeclaredTransforms: [template.Transform ?? []].flat(),
      }
    },
  }
}

export const cloudFormation: SimulatedService<Stacks> = {
  name: 'cloudformation',
  signingName: 'cloudformation',
  protocol: 'query',
  sdk: () => import('@aws-sdk/client-cloudformation'),
  quotas: (operation) => [{ name: `cloudformation:${operation}`, perSecond: 5, burst: 10 }],
  switches: {
    cancelReplacesToken: "A cancelled update's rollback carries the cancel's token, not the update's.",
    createCannotBeAborted: 'DeleteStack is refused while a stack is being created.',
    deletingAbsentStackFails: 'DeleteStack fails where there is no such stack.',
    emptyChangeSetSaysNoUpdates: "An empty change set fails in UpdateStack's words.",
    getTemplateLosesUnicode: 'GetTemplate returns a question mark for each character outside ASCII.',
    removedNestedStackHasChangeSet: 'A nested stack that is being removed gets a change set of its own.',
    rollbackDeletesNewStack:
      'RollbackStack deletes a stack that was never complete, and not just its resources.',
    stackDeletionForgetsRetained: 'Each DeleteStack tries again what an earlier one was told to retain.',
    transformsAlwaysChange: 'An unchanged template with a Transform gives a change set that can be executed.',
  },
  create: (place) => new Stacks(place),
}
