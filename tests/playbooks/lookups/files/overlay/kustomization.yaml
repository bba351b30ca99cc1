resources: [../base]
namePrefix: staging-
commonLabels: {stage: staging}
images: [{name: busybox, newName: registry.test/busybox, newTag: "1"}]
configMapGenerator:
  - {name: settings, behavior: merge, literals: [colour=green]}
patches:
  - target: {kind: Deployment}
    patch: '[{"op": "replace", "path": "/spec/replicas", "value": 0}]'
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {template: {spec: {containers: [{name: web, args: [sleep, "9"]}]}}}
