version: "2"

linters:
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - godox
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    revive:
      enable-default-rules: true
      rules:
        - {name: exported, disabled: true}
        - {name: error-strings, disabled: true}
    # Imports point down: web, templates, app, importer, alert, engine, runner, step, store, flow, schedule, leaves.
    depguard:
      rules:
        echo:
          files: ["!**/web/**"]
          deny: [{pkg: github.com/labstack/echo, desc: Echo stays in web}]
        sql:
          files: ["!**/internal/store/**", "!$test"]
          deny:
            - {pkg: gorm.io, desc: GORM stays in the store}
            - {pkg: database/sql, desc: only the store knows SQL}
        templates:
          files: ["**/templates/**", "!$test"]
          deny:
            - pkg: belfry/web
        app:
          files: ["**/internal/app/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
        importer:
          files: ["**/internal/importer/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
        alert:
          files: ["**/internal/alert/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
        runner:
          files: ["**/internal/runner/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
        step:
          files: ["**/internal/step/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
        store:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
            - pkg: belfry/internal/step
        flow:
          files: ["**/internal/flow/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
            - pkg: belfry/internal/step
            - pkg: belfry/internal/store
        schedule:
          files: ["**/internal/schedule/**", "!$test"]
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
            - pkg: belfry/internal/step
            - pkg: belfry/internal/store
            - pkg: belfry/internal/flow
        leaves:
          files:
            - "**/internal/cron/**"
            - "**/internal/zone/**"
            - "**/internal/calendar/**"
            - "**/internal/problem/**"
            - "**/internal/format/**"
            - "**/internal/version/**"
            - "!$test"
          deny:
            - pkg: belfry/web
            - pkg: belfry/templates
            - pkg: belfry/internal/app
            - pkg: belfry/internal/importer
            - pkg: belfry/internal/alert
            - pkg: belfry/internal/engine
            - pkg: belfry/internal/runner
            - pkg: belfry/internal/step
            - pkg: belfry/internal/store
            - pkg: belfry/internal/flow
            - pkg: belfry/internal/schedule
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]
