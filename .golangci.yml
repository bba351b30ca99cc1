version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      # Imports go down only: cmd, engine, module, the domain packages, cluster.
      rules:
        below-the-engine:
          files: ["**/internal/**", "!**/internal/engine/**"]
          deny:
            - {pkg: kubeplay/internal/engine, desc: only cmd stands above the engine}
        domain:
          files: ["**/internal/**", "!**/internal/engine/**", "!**/internal/module/**", "!**/internal/ansible/**"]
          deny:
            - {pkg: kubeplay/internal/module, desc: modules call the domain packages}
            - {pkg: kubeplay/internal/ansible, desc: domain packages know nothing of Ansible}
        bottom:
          files: ["**/internal/ansible/**", "**/internal/cluster/**"]
          list-mode: lax
          deny:
            - {pkg: kubeplay/internal/, desc: this package stands below the domain packages}
          allow:
            - kubeplay/internal/ansible
            - kubeplay/internal/child
            - kubeplay/internal/cluster
            - kubeplay/internal/kubeconfig
            - kubeplay/internal/notice
            - kubeplay/internal/parallel
            - kubeplay/internal/pause
            - kubeplay/internal/redact
            - kubeplay/internal/testcluster
            - kubeplay/internal/textfile
        product:
          files: ["**/cmd/**", "**/internal/**", "!$test", "!**/internal/testhost/**"]
          deny:
            - {pkg: kubeplay/internal/testhost, desc: it is for tests and the benchmark}
            - {pkg: kubeplay/internal/testcluster, desc: it is for tests and the benchmark}
            - {pkg: kubeplay/internal/openshift/standin, desc: it is for tests and the benchmark}
            - {pkg: kubeplay/internal/testenv, desc: it is for tests and the benchmark}
    forbidigo:
      forbid:
        - {pattern: '^[tb]b?\.Skip(f|Now)?$', msg: no test is skipped; see docs/testing.md}
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: file-length-limit
          arguments: [{max: 400}]
        # The incumbent's messages, which playbooks match, start with capitals.
        - name: error-strings
          disabled: true
    staticcheck:
      checks: [all, -ST1005, -QF1008]
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [kubeplay]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
