import { lambda } from '../lambda/lambda.ts'
import type { Place } from '../place.ts'
import type { SimulatedService } from '../service.ts'

// Only uploads, for templates and code. There is no S3 client here to take shapes from, so they are written out.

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

const URL = /^https:\/\/(?:([^/]+)\.)?s3(?:[.-][\w-]+)?\.amazonaws\.com\/([^?]+)/

/** `bucket/key`, from either form of URL. */
export function locationOf(url: string): string | undefined {
  const [, bucket, path] = URL.exec(url) ?? []
  return path && decodeURIComponent(bucket ? `${bucket}/${path}` : path)
}

function create(place: Place) {
  // Shared with Lambda, which takes function code from here.
  const objects = place.get(lambda).s3Objects
  return {
    objects,
    operations: {
      createBucket() {},
      putObject({
        Bucket,
        Key,
        Body = new Uint8Array(),
      }: {
        Bucket: string
        Key: string
        Body?: Uint8Array
      }) {
        objects.set(`${Bucket}/${Key}`, Body)
      },
    },
  }
}

export const s3: SimulatedService<ReturnType<typeof create>> = {
  name: 's3',
  signingName: 's3',
  protocol: 'rest-xml',
  global: true,
  sdk: async () => shapes,
  create,
}
