apiVersion: v1
kind: ConfigMap
metadata: {name: released}
data: {step: "{{ .Values.step }}"}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: "only-{{ .Values.step }}"}
