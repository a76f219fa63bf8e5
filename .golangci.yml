version: "2"

run:
  build-tags: [bench, soak]
  allow-serial-runners: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/tejun-scheduler/tejun]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - intrange
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign

  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [bodyclose, depguard, gocognit]

  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB,*testing.B" }]
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming

    # Imports point one way, toward spec. In a lax list, the longest prefix that matches decides.
    depguard:
      rules:
        schedule:
          files: ["**/internal/schedule/*.go"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: schedule imports nothing of ours }
        spec:
          files: ["**/server/spec/*.go"]
          list-mode: lax
          allow: [github.com/tejun-scheduler/tejun/internal/schedule$]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: spec imports only schedule }
        wire-and-client:
          files: ["**/server/wire/*.go", "**/server/client/*.go"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: the public packages import only spec and wire }
        pure:
          files:
            - "**/server/spec/*.go"
            - "**/internal/access/*.go"
            - "**/internal/convert/**"
            - "**/internal/engine/*.go"
            - "**/internal/lock/*.go"
            - "**/internal/review/**"
            - "**/internal/schedule/*.go"
          deny:
            - { pkg: database/sql, desc: this package does no I/O }
            - { pkg: os$, desc: this package does no I/O }
            - { pkg: os/exec, desc: this package does no I/O }
            - { pkg: github.com/tejun-scheduler/tejun/internal/catalog, desc: this package does no I/O }
            - { pkg: github.com/tejun-scheduler/tejun/internal/scheduler, desc: this package does no I/O }
            - { pkg: github.com/tejun-scheduler/tejun/internal/store, desc: this package does no I/O }
            - { pkg: github.com/tejun-scheduler/tejun/server/client, desc: this package does no I/O }
        store:
          files: ["**/internal/store/*.go", "**/internal/catalog/*.go"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/scheduler, desc: it lies above the store }
        service:
          files: ["$all", "!**/server/api/**", "!**/server/console/**", "!**/internal/node/**", "!**/internal/cli/**", "!**/internal/service/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/service, desc: only HTTP and the wiring lie above service }
            - { pkg: github.com/tejun-scheduler/tejun/server/api, desc: only the wiring lies above HTTP }
            - { pkg: github.com/tejun-scheduler/tejun/server/console, desc: only the wiring lies above HTTP }
        http:
          files: ["**/server/api/**", "**/server/console/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/store, desc: handlers go through service }
        sql:
          files: ["$all", "!**/internal/store/**", "!**/internal/sqlrun/**", "!**/internal/testbed/**"]
          deny:
            - { pkg: github.com/jmoiron/sqlx, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/lib/pq, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/go-sql-driver/mysql, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/sijms/go-ora, desc: SQL lives in store and sqlrun }
        agent:
          files: ["**/internal/agent/**", "**/internal/task/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/store, desc: an agent goes through the client }
            - { pkg: github.com/tejun-scheduler/tejun/internal/scheduler, desc: an agent goes through the client }
        provider:
          files: ["**/provider/**"]
          list-mode: lax
          allow: [github.com/tejun-scheduler/tejun/internal/schedule$]
          deny:
            - { pkg: database/sql, desc: the provider links no database driver }
            - { pkg: github.com/tejun-scheduler/tejun/internal/, desc: the provider goes through the client }
