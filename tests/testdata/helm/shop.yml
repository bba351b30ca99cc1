# More objects for the chart of shopPlay, whose release goes into a namespace that does not exist at first.
shop: "{{ ns }}-shop"
desk: "{{ lamp | to_json }}"
secret: "{apiVersion: v1, kind: Secret, metadata: {name: web}, stringData: {word: first-dummy-word}}"
kept: "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}"
dropped: "{apiVersion: v1, kind: ConfigMap, metadata: {name: dropped}}"
adopted: "{apiVersion: v1, kind: ConfigMap, metadata: {name: adopted}}"
invalid: "{apiVersion: v1, kind: Service, metadata: {name: invalid}, spec: {type: Nope}}"
hook: "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,post-upgrade,pre-delete'}}}"
capable: !unsafe |
  {{ if .Capabilities.APIVersions.Has (printf "%s.example.test/v1/Lamp" (trimSuffix "-shop" .Release.Namespace)) }}
  {apiVersion: v1, kind: ConfigMap, metadata: {name: capable}}
  {{ end }}
