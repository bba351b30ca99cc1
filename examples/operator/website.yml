---
apiVersion: examples.kubeplay.test/v1
kind: Website
metadata:
  name: storefront
spec:
  page: <h1>Open for business</h1>
