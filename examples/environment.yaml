# One environment for each commit, from all five kinds. The API and the role are shared, and the
# distribution is this environment's own.
#   evenkeel apply -f environment.yaml --var COMMIT=4f2a9c1 --var API=a1b2c3d4e5 --var DISTRIBUTION=E1ABCDEF
# `evenkeel delete` with the same arguments takes it down again, in reverse order.
apiVersion: evenkeel.dev/v1alpha1
kind: Stack
metadata:
  name: base
spec:
  stackName: preview-$(COMMIT)
  deletionPolicy: Delete # a stack is retained unless it says so
  parameters:
    Name: preview-$(COMMIT)
  template: |
    Parameters:
      Name: {Type: String}
    Resources:
      Cluster:
        Type: AWS::ECS::Cluster
        Properties: {ClusterName: !Ref Name}
      Checkout:
        Type: AWS::Lambda::Function
        Properties:
          FunctionName: !Ref Name
          Role: !Sub arn:aws:iam::${AWS::AccountId}:role/preview
          Runtime: nodejs22.x
          Handler: index.handler
          Code: {ZipFile: "exports.handler = async () => ({statusCode: 200})"}
    Outputs:
      Cluster: {Value: !Ref Cluster}
      Function: {Value: !Ref Checkout}
---
apiVersion: evenkeel.dev/v1alpha1
kind: ConcurrencyAlias
metadata:
  name: checkout
spec:
  functionName: $(FUNCTION)
  alias: live
  provisionedConcurrency: 1
  vars:
    - name: FUNCTION
      valueFrom:
        outputRef: { kind: Stack, name: base, key: Function }
---
apiVersion: evenkeel.dev/v1alpha1
kind: ApiDeployment
metadata:
  name: api
spec:
  protocol: REST
  apiId: $(API)
  stage: preview-$(COMMIT)
  variables:
    function: preview-$(COMMIT):live # the API's integration names this stage variable
  dependsOn:
    - { kind: ConcurrencyAlias, name: checkout }
---
apiVersion: evenkeel.dev/v1alpha1
kind: EcsService
metadata:
  name: web
spec:
  cluster: $(CLUSTER)
  serviceName: web
  service:
    launchType: FARGATE
    desiredCount: 1
    networkConfiguration:
      awsvpcConfiguration:
        subnets: [subnet-0a1b2c3d]
  taskDefinition:
    family: preview-$(COMMIT)
    networkMode: awsvpc
    requiresCompatibilities: [FARGATE]
    cpu: 256
    memory: 512
    containerDefinitions:
      - name: app
        image: example/web:$(COMMIT)
        environment:
          - { name: API_URL, value: $(API_URL) }
  vars:
    - name: CLUSTER
      valueFrom:
        outputRef: { kind: Stack, name: base, key: Cluster }
    - name: API_URL
      valueFrom:
        outputRef: { kind: ApiDeployment, name: api, key: invokeUrl }
---
apiVersion: evenkeel.dev/v1alpha1
kind: EdgeFunction
metadata:
  name: router
spec:
  functionName: router-$(COMMIT)
  role: arn:aws:iam::123456789012:role/preview
  runtime: nodejs22.x
  handler: index.handler
  code:
    files:
      index.mjs: |
        export const handler = async () => ({
          status: '302',
          headers: { location: [{ value: '$(API_URL)' }] },
        })
  associations:
    - { distributionId: $(DISTRIBUTION), eventType: viewer-request }
  dependsOn:
    - { kind: EcsService, name: web }
  vars:
    - name: API_URL
      valueFrom:
        outputRef: { kind: ApiDeployment, name: api, key: invokeUrl }
