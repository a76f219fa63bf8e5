version: "2"

run:
  build-tags: [bench, oracle, soak]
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
          files: ["**/internal/rules/schedule/*.go"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: schedule imports nothing of ours }
        spec:
          files: ["**/server/spec/*.go"]
          list-mode: lax
          allow: [github.com/tejun-scheduler/tejun/internal/rules/schedule$]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: spec imports only schedule }
        wire-and-client:
          files: ["**/server/wire/*.go", "**/server/client/*.go"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/server/reason
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: the public packages import only each other }
        rules:
          files: ["**/server/spec/*.go", "**/internal/rules/**"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/rules/
            - github.com/tejun-scheduler/tejun/server/reason
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: rules import only types and other rules }
            - { pkg: database/sql, desc: this package does no I/O }
            - { pkg: net$, desc: this package does no I/O }
            - { pkg: net/http, desc: this package does no I/O }
            - { pkg: os$, desc: this package does no I/O }
            - { pkg: os/exec, desc: this package does no I/O }
        common:
          files: ["**/internal/common/**"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/common/
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/, desc: it lies above what servers and agents share }
        agent:
          files: ["**/internal/agent/**"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/agent/
            - github.com/tejun-scheduler/tejun/internal/common/
            - github.com/tejun-scheduler/tejun/internal/rules/attributes
            - github.com/tejun-scheduler/tejun/server/client
            - github.com/tejun-scheduler/tejun/server/reason
            - github.com/tejun-scheduler/tejun/server/spec
            - github.com/tejun-scheduler/tejun/server/wire
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/, desc: an agent reaches the server through the client }
        server:
          files: ["**/internal/server/**", "**/server/api/**", "**/server/console/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/agent, desc: a server reaches agents over HTTP }
            - { pkg: github.com/tejun-scheduler/tejun/internal/cli, desc: the command lies above the server }
        store:
          files: ["**/internal/server/store/**", "**/internal/server/catalog/**"]
          list-mode: lax
          allow: [github.com/tejun-scheduler/tejun/internal/server/store]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/server/, desc: it lies above the store }
        services:
          files: ["**/internal/server/**", "!**/internal/server/node/**", "!**/internal/server/service/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/server/service, desc: only HTTP and the wiring lie above the services }
            - { pkg: github.com/tejun-scheduler/tejun/server/api, desc: only the wiring lies above HTTP }
            - { pkg: github.com/tejun-scheduler/tejun/server/console, desc: only the wiring lies above HTTP }
        http:
          files: ["**/server/api/**", "**/server/console/**", "!**/server/console/view/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/server/store, desc: handlers go through the services }
        sql:
          files: ["$all", "!**/internal/server/store/**", "!**/internal/common/sqlrun/**", "!**/internal/test/**"]
          deny:
            - { pkg: github.com/jmoiron/sqlx, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/lib/pq, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/go-sql-driver/mysql, desc: SQL lives in store and sqlrun }
            - { pkg: github.com/sijms/go-ora, desc: SQL lives in store and sqlrun }
        test-rigs:
          files: ["$all", "!**/internal/test/**", "!**/nodetest/**"]
          deny:
            - { pkg: github.com/tejun-scheduler/tejun/internal/test/, desc: only tests import it }
        provider:
          files: ["**/provider/**"]
          list-mode: lax
          allow:
            - github.com/tejun-scheduler/tejun/internal/common/conninfo$
            - github.com/tejun-scheduler/tejun/internal/rules/schedule$
          deny:
            - { pkg: database/sql, desc: the provider links no database driver }
            - { pkg: github.com/tejun-scheduler/tejun/internal/, desc: the provider goes through the client }
