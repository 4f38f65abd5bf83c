import { fail } from '../service.ts'

export const invalid = (message: string): never => fail('InvalidParameterValueException', message)
export const notFound = (message: string): never => fail('ResourceNotFoundException', message)
export const conflict = (message: string): never => fail('ResourceConflictException', message)

export const violation = (member: string, value: unknown, constraint: string): never =>
  fail(
    'ValidationException',
    `1 validation error detected: Value '${value}' at '${member}' failed to satisfy constraint: Member must ${constraint}`,
    400,
  )

export function checkRevision(given: string | undefined, current: string | undefined): void {
  if (given === undefined || given === current) return
  fail(
    'PreconditionFailedException',
    'The Revision Id provided does not match the latest Revision Id. Call the GetFunction/GetAlias API to retrieve the latest Revision Id',
  )
}

export function checkDescription(description = ''): void {
  if (description.length > 256) violation('description', description, 'have length less than or equal to 256')
}
