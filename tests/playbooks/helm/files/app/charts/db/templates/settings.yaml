apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-db
data:
  db.conf: |
    salt={{ randAlphaNum 8 }}
    size=small
