apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  image: {{ .Values.image.name }}:{{ .Values.image.tag }}
  revision: "{{ .Release.Revision }}"
  day: {{ now | date "2006-01-02" | quote }}
  coin: "{{ randInt 0 2 }}"
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  word: {{ .Values.word }}
  random: {{ randAlphaNum 16 | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ randAlphaNum 8 | lower }}
