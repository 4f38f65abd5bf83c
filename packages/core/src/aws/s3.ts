import type { S3 } from './sdk/s3.ts'
import type { Service } from './service.ts'

const ACTIONS: Record<string, string> = { Upload: 'PutObject', ListObjectsV2: 'ListBucket' }

export const s3: Service<S3> = {
  name: 's3',
  load: async () => (await import('./sdk/s3.ts')).S3,
  // S3 takes thousands of requests a second.
  quotas: () => [],
  action: (operation) => `s3:${ACTIONS[operation] ?? operation}`,
  resource: (input) => `bucket ${input.Bucket}`,
}

const DOMAINS: Record<string, string> = {
  'aws-cn': 'amazonaws.com.cn',
  'aws-eusc': 'amazonaws.eu',
  'aws-iso': 'c2s.ic.gov',
  'aws-iso-b': 'sc2s.sgov.gov',
  'aws-iso-e': 'cloud.adc-e.uk',
  'aws-iso-f': 'csp.hci.ic.gov',
}

/** An object's address, as CloudFormation takes it. The bucket is in the path, because its name may have dots. */
export const objectUrl = (
  where: { partition: string; region: string },
  bucket: string,
  key: string,
): string =>
  `https://s3.${where.region}.${DOMAINS[where.partition] ?? 'amazonaws.com'}/${bucket}/${key.split('/').map(encodeURIComponent).join('/')}`
