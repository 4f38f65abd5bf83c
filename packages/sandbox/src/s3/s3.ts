import type { SimulatedService } from '../service.ts'

// Only uploads, for templates and code. There is no S3 client here to take shapes from, so they are written out.

/** Smithy's codes for the types of shape. */
const [STRUCTURE, OPERATION, STRING, BLOB] = [3, 9, 0, 21]
const label = [STRING, { httpLabel: 1 }]

const operation = (name: string, path: string, members: Record<string, unknown>) => [
  OPERATION,
  's3',
  name,
  { http: ['PUT', path, 200] },
  [STRUCTURE, 's3', `${name}Request`, 0, Object.keys(members), Object.values(members)],
  [STRUCTURE, 's3', `${name}Output`, 0, [], []],
]

const BODY = { Body: [BLOB, { httpPayload: 1 }] }
const shapes = {
  CreateBucket$: operation('CreateBucket', '/{Bucket}', { Bucket: label, ...BODY }),
  PutObject$: operation('PutObject', '/{Bucket}/{Key+}', { Bucket: label, Key: label, ...BODY }),
}

const OBJECT_URL = /^https:\/\/(?:([^/]+)\.)?s3(?:[.-][\w-]+)?\.amazonaws\.com\/([^?]+)/

/** `bucket/key`, from either form of URL. */
export function locationOf(url: string): string | undefined {
  const [, bucket, path] = OBJECT_URL.exec(url) ?? []
  return path && decodeURIComponent(bucket ? `${bucket}/${path}` : path)
}

class Buckets {
  /** By `bucket/key`. */
  readonly objects = new Map<string, Uint8Array>()
  readonly operations = {
    createBucket() {},
    putObject: (input: { Bucket: string; Key: string; Body?: Uint8Array }) => {
      this.objects.set(`${input.Bucket}/${input.Key}`, input.Body ?? new Uint8Array())
    },
  }
}

export const s3: SimulatedService<Buckets> = {
  name: 's3',
  signingName: 's3',
  protocol: 'rest-xml',
  global: true,
  sdk: async () => shapes,
  create: () => new Buckets(),
}
