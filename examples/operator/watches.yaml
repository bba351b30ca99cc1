---
- group: examples.kubeplay.test
  version: v1
  kind: Website
  role: website
