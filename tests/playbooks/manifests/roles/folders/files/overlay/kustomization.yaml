namePrefix: prod-
resources:
  - ../base
