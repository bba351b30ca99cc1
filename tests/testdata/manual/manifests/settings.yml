apiVersion: v1
kind: ConfigMap
metadata: {name: in-a-folder}
