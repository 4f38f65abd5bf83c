import * as sdk from '@aws-sdk/client-s3'
import { Upload } from '@aws-sdk/lib-storage'
import { aggregate } from './aggregate.ts'

export class S3 extends aggregate(sdk.S3Client, {
  getBucketEncryption: sdk.GetBucketEncryptionCommand,
  getBucketLocation: sdk.GetBucketLocationCommand,
  listObjectsV2: sdk.ListObjectsV2Command,
}) {
  /** PutObject, in parts if the body is large. */
  upload(params: sdk.PutObjectCommandInput): Promise<sdk.CompleteMultipartUploadCommandOutput> {
    return new Upload({ client: this, params }).done()
  }
}
