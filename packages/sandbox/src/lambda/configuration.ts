import { hash } from 'node:crypto'
import type {
  FunctionCode,
  FunctionConfiguration,
  UpdateFunctionConfigurationRequest,
} from '@aws-sdk/client-lambda'
import { given } from '../collections.ts'
import { checkDescription, invalid, violation } from './errors.ts'

type Settings = Omit<UpdateFunctionConfigurationRequest, 'FunctionName'>

/** What Lambda fills in. */
export const defaultsFor = (name: string): FunctionConfiguration => ({
  Description: '',
  Timeout: 3,
  MemorySize: 128,
  TracingConfig: { Mode: 'PassThrough' },
  EphemeralStorage: { Size: 512 },
  SnapStart: { ApplyOn: 'None', OptimizationStatus: 'Off' },
  LoggingConfig: { LogFormat: 'Text', LogGroup: `/aws/lambda/${name}` },
})

function checkRange(member: string, value: number | undefined, least: number, most: number): void {
  if (value === undefined) return
  if (value < least) violation(member, value, `have value greater than or equal to ${least}`)
  if (value > most) violation(member, value, `have value less than or equal to ${most}`)
}

const UNCHANGED_ON_THE_WAY_OUT = [
  'Role',
  'Handler',
  'Description',
  'Timeout',
  'MemorySize',
  'Runtime',
  'DeadLetterConfig',
  'KMSKeyArn',
  'TracingConfig',
  'FileSystemConfigs',
  'EphemeralStorage',
  'LoggingConfig',
  'Environment',
] as const

/** A request's settings as they read back. What the request leaves out is left out. */
export function readBack(settings: Settings): FunctionConfiguration {
  checkDescription(settings.Description)
  checkRange('memorySize', settings.MemorySize, 128, 10_240)
  checkRange('timeout', settings.Timeout, 1, 900)
  const { VpcConfig: vpc, Layers, SnapStart, ImageConfig } = settings
  const read: FunctionConfiguration = {
    ...Object.fromEntries(UNCHANGED_ON_THE_WAY_OUT.map((name) => [name, settings[name]])),
    VpcConfig: vpc && { SecurityGroupIds: [], ...vpc, VpcId: vpc.SubnetIds?.length ? 'vpc-0a1b2c3d' : '' },
    Layers: Layers?.map((Arn) => ({ Arn, CodeSize: 1024 })),
    SnapStart: SnapStart && { ...SnapStart, OptimizationStatus: 'Off' },
    ImageConfigResponse: ImageConfig && { ImageConfig },
  }
  return given(read)
}

/** An S3 object or an image is taken on trust: its location stands for its content, unless `objects` has it. */
export function readCode(code: FunctionCode, objects: Map<string, Uint8Array>) {
  const { ZipFile, S3Bucket, S3Key, S3ObjectVersion, ImageUri } = code
  if (!ZipFile?.length && !S3Key && !ImageUri) invalid('Please provide a source for function code.')
  if (S3Key?.includes('missing')) {
    invalid(
      'Error occurred while GetObject. S3 Error Code: NoSuchKey. S3 Error Message: The specified key does not exist.',
    )
  }
  const location = `${S3Bucket}/${S3Key}`
  const content =
    ZipFile ?? objects.get(location) ?? Buffer.from(ImageUri ?? `${location}?${S3ObjectVersion}`)
  return { content, CodeSha256: hash('sha256', content, 'base64'), CodeSize: content.length }
}
