version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - godox
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    forbidigo:
      forbid:
        - {pattern: '\.WriteAsEngine$|^store\.EngineTx$', msg: 'only the engine writes runs, triggers, holds, pauses and leases: ask an engine.Change'}
    revive:
      enable-default-rules: true
      rules:
        - {name: exported, disabled: true}
        - {name: error-strings, disabled: true}
    # Imports point down: web, templates, app, services, engine, trigger, runner, store, flow, step, pure packages, leaves.
    depguard:
      rules:
        echo:
          files: ["!**/web/**"]
          deny: [{pkg: github.com/labstack/echo, desc: Echo stays in web}]
        sql:
          files: ["!**/internal/store/**", "!**/internal/connection/mysql/**", "!$test"]
          deny:
            - {pkg: gorm.io, desc: GORM stays in the store}
            - {pkg: database/sql, desc: only the store knows SQL}
        templates:
          files: ["**/templates/**", "!$test"]
          deny:
            - pkg: belfry/web
        views:
          files: ["**/templates/**", "**/web/**", "!$test"]
          deny: [{pkg: belfry/internal/store, desc: use cases return views}]
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
        services:
          files:
            - "**/internal/importer/**"
            - "**/internal/alert/**"
            - "**/internal/backup/**"
            - "**/internal/upkeep/**"
            - "**/internal/removal/**"
            - "**/internal/vault/**"
            - "**/internal/starter/**"
            - "**/internal/triggerform/**"
            - "!$test"
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/backup
            - pkg: belfry/internal/upkeep
            - pkg: belfry/internal/starter
            - pkg: belfry/internal/triggerform
            - {pkg: belfry/internal/trigger/, desc: the engine knows no kind of trigger}
        trigger:
          files: ["**/internal/trigger/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/backup
            - pkg: belfry/internal/upkeep
            - pkg: belfry/internal/starter
            - pkg: belfry/internal/triggerform
            - pkg: belfry/internal/engine
        runner:
          files: ["**/internal/runner/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/backup
            - pkg: belfry/internal/upkeep
            - pkg: belfry/internal/starter
            - pkg: belfry/internal/triggerform
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/trigger
        step:
          files: ["**/internal/step/**", "**/internal/stepform/**", "!$test"]
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/step$
            - belfry/internal/stepform
            - belfry/internal/connection
            - belfry/internal/capacity
            - belfry/internal/schedule
            - belfry/internal/expression
            - belfry/internal/format
            - belfry/internal/notify
            - belfry/internal/oauth
            - belfry/internal/outbound
            - belfry/internal/problem
            - belfry/internal/remote
            - belfry/internal/secret
            - belfry/internal/zone
        connection:
          files: ["**/internal/connection/**", "!$test"]
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/connection
            - belfry/internal/capacity
            - belfry/internal/expression
            - belfry/internal/format
            - belfry/internal/oauth
            - belfry/internal/outbound
            - belfry/internal/problem
            - belfry/internal/remote
            - belfry/internal/secret
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/backup
            - pkg: belfry/internal/upkeep
            - pkg: belfry/internal/starter
            - pkg: belfry/internal/triggerform
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
            - pkg: belfry/internal/step
            - pkg: belfry/internal/trigger
        flow:
          files: ["**/internal/flow/**", "!$test"]
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/flow
            - belfry/internal/step
            - belfry/internal/secret
            - belfry/internal/schedule
            - belfry/internal/expression
            - belfry/internal/calendar
            - belfry/internal/cron
            - belfry/internal/format
            - belfry/internal/outbound
            - belfry/internal/problem
            - belfry/internal/version
            - belfry/internal/zone
        typed:
          files: ["**/internal/typed/**", "!$test"]
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/typed/
            - belfry/internal/recur
            - belfry/internal/schedule
            - belfry/internal/calendar
            - belfry/internal/cron
            - belfry/internal/format
            - belfry/internal/problem
            - belfry/internal/zone
        pure:
          files:
            - "**/internal/auth/**"
            - "**/internal/expression/**"
            - "**/internal/flowstate/**"
            - "**/internal/notify/**"
            - "**/internal/oauth/**"
            - "**/internal/schedule/**"
            - "**/internal/secret/**"
            - "!$test"
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/expression
            - belfry/internal/calendar
            - belfry/internal/capacity
            - belfry/internal/certtest
            - belfry/internal/cron
            - belfry/internal/format
            - belfry/internal/oauth
            - belfry/internal/ledger
            - belfry/internal/outbound
            - belfry/internal/problem
            - belfry/internal/recur
            - belfry/internal/schedule
            - belfry/internal/secret
            - belfry/internal/version
            - belfry/internal/zone
        ping:
          files: ["**/internal/ping/**", "!$test"]
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow: [belfry/internal/ledger]
        leaves:
          files:
            - "**/internal/calendar/**"
            - "**/internal/capacity/**"
            - "**/internal/marks/**"
            - "**/internal/packed/**"
            - "**/internal/cron/**"
            - "**/internal/curl/**"
            - "**/internal/format/**"
            - "**/internal/ledger/**"
            - "**/internal/outbound/**"
            - "**/internal/problem/**"
            - "**/internal/recur/**"
            - "**/internal/remote/**"
            - "**/internal/version/**"
            - "**/internal/zone/**"
            - "!$test"
          list-mode: lax
          deny: [{pkg: belfry, desc: this is a lower layer}]
          allow:
            - belfry/internal/capacity
            - belfry/internal/format
            - belfry/internal/problem
            - belfry/internal/zone
  exclusions:
    presets: [comments, std-error-handling]
    rules:
      - {linters: [forbidigo], path: 'internal/(engine|store)/|internal/backup/restore\.go|_test\.go'}

formatters:
  enable: [gofmt]
