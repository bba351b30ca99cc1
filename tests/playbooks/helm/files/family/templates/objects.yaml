apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  word: {{ .Values.word | quote }}
  big: {{ .Values.big | quote }}
  nested: {{ toJson .Values.nested | quote }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  password: hidden-{{ .Values.word }}
{{- if .Values.stuck }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      nodeSelector: {no-node: has-this}
      containers: [{name: main, image: "registry.test/busybox:1"}]
{{- end }}
