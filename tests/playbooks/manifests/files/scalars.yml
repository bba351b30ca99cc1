---
# An empty document comes first.
---
kind: ConfigMap
metadata:
  name: scalars
  labels: &labels {app: web, tier: front}
  annotations:
    <<: *labels
    tier: back
immutable: on
data:
  a: y
  n: n
  commit: 123e4
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scalars}
spec:
  replicas: 0
  minReadySeconds: 1_0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 9007199254740993
      containers: [{name: web, image: registry.test/busybox:1}]
      volumes: [{name: config, configMap: {name: scalars, defaultMode: 0644}}]
---
