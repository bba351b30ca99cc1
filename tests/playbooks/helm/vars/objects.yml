# Objects for the chart "given". Each playbook's custom kind has a group of its own.
given: "{{ lookup('first_found', ['files/given/Chart.yaml', '../../playbooks/helm/files/given/Chart.yaml']) | dirname }}"
group: "{{ ns }}.example.test"
lamps:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: "lamps.{{ group }}"}
  spec:
    group: "{{ group }}"
    scope: Namespaced
    names: {plural: lamps, kind: Lamp}
    versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
lamp:
  apiVersion: "{{ group }}/v1"
  kind: Lamp
  metadata: {name: desk}
  spec: {colour: red}
settings: !unsafe |
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: {{ .Release.Name }} }
  data: {colour: {{ .Values.colour | default "red" }} }
# It has a repeated variable and port, and a field that no container has.
untidy: !unsafe |
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: {{ .Release.Name }} }
  spec:
    replicas: 0
    strategy: {{ .Values.strategy | default dict | toJson }}
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}, annotations: null}
      spec:
        nodeSelector: {no-node: has-this}
        containers:
          - name: web
            image: registry.test/busybox:1
            resources: {requests: {cpu: 0.5}}
            {{- if not .Values.tidy }}
            env: [{name: LEVEL, value: info}, {name: LEVEL, value: debug}]
            ports: [{containerPort: 80, name: one}, {containerPort: 80, name: two}]
            securityContext: {enabled: true}
            {{- end }}
