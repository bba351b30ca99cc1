version: "2"

run:
  allow-parallel-runners: true
  build-tags: [integration]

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
    - lll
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
      # Imports go down only: cmd, engine, module, task, the domain packages, cluster, base.
      rules:
        below-the-engine:
          files: ["**/internal/**", "!**/internal/engine/**"]
          deny:
            - {pkg: kubeplay/internal/engine, desc: only cmd stands above the engine}
        families:
          files: ["**/internal/module/*/**"]
          deny:
            - {pkg: kubeplay/internal/module, desc: what two families of modules share belongs in internal/task}
        task:
          files: ["**/internal/task/**"]
          deny:
            - {pkg: kubeplay/internal/module, desc: modules build on the task runtime}
        domain:
          files:
            - "**/internal/**"
            - "!**/internal/engine/**"
            - "!**/internal/module/**"
            - "!**/internal/task/**"
            - "!**/internal/ansible/**"
            - "!**/internal/check/**"
          deny:
            - {pkg: kubeplay/internal/module, desc: modules call the domain packages}
            - {pkg: kubeplay/internal/task, desc: domain packages know nothing of tasks}
            - {pkg: kubeplay/internal/ansible, desc: domain packages know nothing of Ansible}
        openshift:
          files: ["**/internal/**", "!**/internal/module/**", "!**/internal/openshift/**"]
          deny:
            - {pkg: kubeplay/internal/openshift, desc: OpenShift's special cases build on the other packages}
        helm:
          files: ["**/cmd/**", "**/internal/**", "!**/internal/helm/**"]
          deny:
            - {pkg: helm.sh/, desc: only internal/helm calls Helm's SDK}
        cluster:
          files: ["**/internal/cluster/**"]
          list-mode: lax
          deny:
            - {pkg: kubeplay/internal/, desc: cluster stands below the domain packages}
          allow: [kubeplay/internal/base, kubeplay/internal/cluster]
        ansible-and-redact:
          files: ["**/internal/ansible/**", "**/internal/redact/**"]
          list-mode: lax
          deny:
            - {pkg: kubeplay/internal/, desc: this package stands below the domain packages}
          allow: [kubeplay/internal/ansible, kubeplay/internal/base, kubeplay/internal/redact]
        base:
          files: ["**/internal/base/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: kubeplay/internal/, desc: base imports nothing above it}
          allow: [kubeplay/internal/base]
        product:
          files: ["**/cmd/**", "**/internal/**", "!$test"]
          deny:
            - {pkg: kubeplay/tests, desc: the rigs are for tests and the benchmark}
    forbidigo:
      forbid:
        - {pattern: '^[tb]b?\.Skip(f|Now)?$', msg: no test is skipped; see CONTRIBUTING.md}
    gocognit:
      min-complexity: 30
    gocritic:
      enabled-checks: [ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/scripts/ruleguard/rules.go
    lll:
      line-length: 140
      tab-width: 4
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
