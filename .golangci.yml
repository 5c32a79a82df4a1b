version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    # Imports point down this list only, in tests too:
    # front, app, host, agent, gateway and workspace (which do not meet), base.
    depguard:
      rules:
        app:
          files: ["**/internal/app/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: app lies below front }
        host:
          files: ["**/internal/host/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: host lies below front }
            - { pkg: outrigger/internal/app, desc: host lies below app }
        agent:
          files: ["**/internal/agent/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: agent lies below front }
            - { pkg: outrigger/internal/app, desc: agent lies below app }
            - { pkg: outrigger/internal/host, desc: agent lies below host }
        gateway:
          files: ["**/internal/gateway/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: gateway lies below front }
            - { pkg: outrigger/internal/app, desc: gateway lies below app }
            - { pkg: outrigger/internal/host, desc: gateway lies below host }
            - { pkg: outrigger/internal/agent, desc: gateway lies below agent }
            - { pkg: outrigger/internal/workspace, desc: gateway and workspace do not meet }
        workspace:
          files: ["**/internal/workspace/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: workspace lies below front }
            - { pkg: outrigger/internal/app, desc: workspace lies below app }
            - { pkg: outrigger/internal/host, desc: workspace lies below host }
            - { pkg: outrigger/internal/agent, desc: workspace lies below agent }
            - { pkg: outrigger/internal/gateway, desc: gateway and workspace do not meet }
        base:
          files: ["**/internal/base/**"]
          deny:
            - { pkg: outrigger/internal/front, desc: base lies below front }
            - { pkg: outrigger/internal/app, desc: base lies below app }
            - { pkg: outrigger/internal/host, desc: base lies below host }
            - { pkg: outrigger/internal/agent, desc: base lies below agent }
            - { pkg: outrigger/internal/gateway, desc: base lies below gateway }
            - { pkg: outrigger/internal/workspace, desc: base lies below workspace }
        scripted-is-for-tests:
          files: ["!$test"]
          deny:
            - { pkg: outrigger/internal/scripted, desc: the scripted provider is for tests only }
        scripted-is-independent:
          files: ["**/internal/scripted/**"]
          list-mode: strict
          allow: [$gostd, outrigger/internal/base/dialect, outrigger/internal/scripted]
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
        - (io.Closer).Close
        - (*database/sql.Rows).Close
        - (*database/sql.Stmt).Close
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - path: _test\.go$
        linters: [errcheck]
        text: Close` is not checked

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
