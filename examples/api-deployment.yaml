# Keeps stage prod of a WebSocket API serving whatever the API is edited to be.
apiVersion: evenkeel.dev/v1alpha1
kind: ApiDeployment
metadata:
  name: chat-prod
spec:
  protocol: WEBSOCKET
  apiId: a1b2c3d4e5
  stage: prod
  interval: 1m # how often to look for edits
  quietPeriod: 30s # how long they must have stopped
  variables:
    alias: live
  settings:
    throttlingRateLimit: 500
    throttlingBurstLimit: 1000
