resources: [backup.yml]
