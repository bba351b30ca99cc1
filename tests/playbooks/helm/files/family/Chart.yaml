apiVersion: v2
name: family
version: 0.1.0
appVersion: "1.0"
dependencies:
  - {name: child, version: 0.1.0, condition: child.enabled}
  - {name: absent, version: 0.1.0, condition: absent.enabled}
