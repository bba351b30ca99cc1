apiVersion: template.openshift.io/v1
kind: Template
metadata: {name: shop}
message: Made ${NAME}
labels: {app: "${NAME}"}
parameters:
  - {name: NAME, required: true}
  - {name: GREETING, value: hello}
  - {name: PORT, value: "80"}
  - {name: PASSWORD, generate: expression, from: "[a-z]{12}"}
objects:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: "${NAME}", namespace: dropped}
    data: {greeting: "${GREETING}, ${NAME}", unknown: "${OTHER}"}
  - apiVersion: v1
    kind: Secret
    metadata: {name: "${NAME}"}
    stringData: {password: "${PASSWORD}"}
  - apiVersion: route.openshift.io/v1
    kind: Route
    metadata: {name: "${NAME}"}
    spec: {to: {kind: Service, name: "${NAME}"}, port: {targetPort: "${{PORT}}"}}
