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
            - "**/internal/flowchart/*.go"
            - "**/internal/lock/*.go"
            - "**/internal/outline/*.go"
            - "**/internal/review/*.go"
            - "**/internal/schedule/*.go"
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/access
            - github.com/tejun-scheduler/tejun/internal/convert
            - github.com/tejun-scheduler/tejun/internal/lock
            - github.com/tejun-scheduler/tejun/internal/schedule$
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: decisions import only types and other decisions }
            - { pkg: database/sql, desc: this package does no I/O }
            - { pkg: net$, desc: this package does no I/O }
            - { pkg: net/http, desc: this package does no I/O }
            - { pkg: os$, desc: this package does no I/O }
            - { pkg: os/exec, desc: this package does no I/O }
        store:
          files:
            - "**/internal/store/*.go"
            - "**/internal/catalog/*.go"
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/access
            - github.com/tejun-scheduler/tejun/internal/backoff
            - github.com/tejun-scheduler/tejun/internal/engine
            - github.com/tejun-scheduler/tejun/internal/lock
            - github.com/tejun-scheduler/tejun/internal/outline
            - github.com/tejun-scheduler/tejun/internal/store
            - github.com/tejun-scheduler/tejun/internal/wake
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: it lies above or beside the store }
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
          files:
            - "**/internal/agent/**"
            - "**/internal/filewatch/**"
            - "**/internal/host/**"
            - "**/internal/task/**"
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/backoff
            - github.com/tejun-scheduler/tejun/internal/filewatch
            - github.com/tejun-scheduler/tejun/internal/host
            - github.com/tejun-scheduler/tejun/internal/secret
            - github.com/tejun-scheduler/tejun/internal/sqlrun
            - github.com/tejun-scheduler/tejun/internal/task
            - github.com/tejun-scheduler/tejun/internal/wake
            - github.com/tejun-scheduler/tejun/server/client
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: an agent reaches the server through the client }
        wiring:
          files: ["$all", "!**/server/cmd/**", "!**/internal/cli/**", "!**/internal/dev/**", "!**/internal/node/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/agent, desc: only the wiring imports it }
            - { pkg: github.com/tejun-scheduler/tejun/internal/cli, desc: only the wiring imports it }
            - { pkg: github.com/tejun-scheduler/tejun/internal/dev, desc: only the wiring imports it }
            - { pkg: github.com/tejun-scheduler/tejun/internal/node, desc: only the wiring imports it }
            - { pkg: github.com/tejun-scheduler/tejun/internal/testbed, desc: only the wiring imports it }
        provider:
          files: ["**/provider/**"]
          list-mode: lax
          allow: [github.com/tejun-scheduler/tejun/internal/schedule$]
          deny:
            - { pkg: database/sql, desc: the provider links no database driver }
            - { pkg: github.com/tejun-scheduler/tejun/internal/, desc: the provider goes through the client }
