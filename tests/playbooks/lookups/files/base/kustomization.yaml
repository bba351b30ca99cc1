resources: [web.yaml]
configMapGenerator:
  - {name: settings, literals: [colour=blue, "text={{ 6 * 7 }} <é>"]}
secretGenerator:
  - {name: login, literals: [user=web]}
