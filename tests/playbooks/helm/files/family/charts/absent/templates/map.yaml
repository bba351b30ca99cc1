apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-absent
data:
  values: {{ toJson .Values | quote }}
