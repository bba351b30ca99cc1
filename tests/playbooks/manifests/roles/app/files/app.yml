kind: ConfigMap
metadata: {name: role-file}
