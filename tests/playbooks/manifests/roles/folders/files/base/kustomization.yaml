resources: [built.yml]
secretGenerator:
  - name: login
    envs: [secret.env]
    options: {disableNameSuffixHash: true}
