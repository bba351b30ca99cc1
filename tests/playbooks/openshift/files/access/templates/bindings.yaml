{{- range $kind := list "RoleBinding" "ClusterRoleBinding" }}
---
apiVersion: authorization.openshift.io/v1
kind: {{ $kind }}
metadata: {name: {{ $.Release.Namespace }}-helm-{{ $.Release.Name }}}
roleRef: {name: view}
{{- with $.Values.userNames }}
userNames: {{ toJson . }}
{{- end }}
subjects:
{{- range $.Values.users }}
  - {kind: User, name: {{ . }}}
{{- end }}
{{- end }}
