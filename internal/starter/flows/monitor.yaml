name: Monitor a cron job
description: The job stays where it is and pings Belfry, which tells you if it fails or stays silent. Paste one line into its crontab.
triggers:
  - id: monitor
    name: Monitor
    rules:
      - {kind: days, time: "02:00"}
    monitor: true
