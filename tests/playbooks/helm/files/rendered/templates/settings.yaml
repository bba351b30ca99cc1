apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  count: {{ .Values.count | quote }}
  values: {{ toJson .Values }}
