import type { Stack as Description, ResourceStatus } from '@aws-sdk/client-cloudformation'
import type { ChangeSet } from './change-set.ts'
import { describeParameters } from './definition.ts'
import type { Resource } from './provider.ts'
import type { Stack } from './stack.ts'

// Stacks, change sets and resources, as the API shows them.

export function describe(stack: Stack): Description {
  const { definition } = stack
  return {
    StackId: stack.id,
    StackName: stack.name,
    StackStatus: stack.status,
    StackStatusReason: stack.reason,
    ChangeSetId: stack.changeSetId,
    Description: definition?.template.Description,
    CreationTime: stack.createdAt,
    LastUpdatedTime: stack.updatedAt,
    Parameters: definition && describeParameters(definition),
    Outputs: Object.entries(stack.outputs).map(([OutputKey, OutputValue]) => ({ OutputKey, OutputValue })),
    Tags: Object.entries(definition?.tags ?? {}).map(([Key, Value]) => ({ Key, Value })),
    Capabilities: stack.capabilities,
    RoleARN: stack.roleArn,
    DisableRollback: stack.disableRollback,
    EnableTerminationProtection: stack.root.protected,
    ParentId: stack.parent?.id,
    RootId: stack.parent && stack.root.id,
  }
}

export const summarise = (set: ChangeSet) => ({
  ChangeSetId: set.id,
  ChangeSetName: set.request.name,
  StackId: set.stack.id,
  StackName: set.stack.name,
  Status: set.status,
  StatusReason: set.reason,
  ExecutionStatus: set.execution,
  CreationTime: set.createdAt,
  IncludeNestedStacks: set.request.nested,
})

export const describeResource = (resource: Resource) => ({
  LogicalResourceId: resource.logicalId,
  PhysicalResourceId: resource.physicalId,
  ResourceType: resource.type,
  ResourceStatus: resource.status as ResourceStatus,
  ResourceStatusReason: resource.reason,
  LastUpdatedTimestamp: resource.updatedAt,
  Timestamp: resource.updatedAt,
})
