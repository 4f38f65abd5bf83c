# Adds a header to every response of a distribution. Deleting it never waits for CloudFront's replicas.
apiVersion: evenkeel.dev/v1alpha1
kind: EdgeFunction
metadata:
  name: headers
spec:
  functionName: headers
  role: arn:aws:iam::123456789012:role/edge # trusts lambda.amazonaws.com and edgelambda.amazonaws.com
  runtime: nodejs22.x
  handler: index.handler
  interval: 1m # how often to look for drift
  code:
    files:
      index.mjs: |
        export const handler = async (event) => {
          const { response } = event.Records[0].cf
          response.headers['x-frame-options'] = [{ value: 'DENY' }]
          return response
        }
  associations:
    - distributionId: E1ABCDEF
      eventType: origin-response
