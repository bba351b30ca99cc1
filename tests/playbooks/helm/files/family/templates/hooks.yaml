apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-hook
  annotations:
    helm.sh/hook: post-install,post-upgrade
{{- if .Values.failRollback }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: Not_A_Name
  annotations:
    helm.sh/hook: pre-rollback
{{- end }}
