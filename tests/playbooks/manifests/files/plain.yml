kind: ConfigMap
metadata: {name: relative}
data: {kept: "{{ not_rendered }}"}
