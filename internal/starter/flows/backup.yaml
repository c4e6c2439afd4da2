name: Nightly backup
description: Archives a folder every night, catches up after downtime, and tells you if it fails. Fill in the two folders and a channel.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: days, time: "02:30"}
    missed: latest
steps:
  - id: archive
    name: Archive
    command:
      run: |
        mkdir -p "${TARGET:?set TARGET to the folder for archives}"
        tar -czf "$TARGET/backup-$DAY.tar.gz" -C "${SOURCE:?set SOURCE to the folder to back up}" .
      env:
        DAY: "{{ $.fire.scheduledAt[0:10] }}"
        SOURCE: ""
        TARGET: ""
    timeout: 2h
    idempotent: true
    on_error: [raise_the_alarm]
  - id: raise_the_alarm
    name: Raise the alarm
    notify:
      channel: ""
      subject: The backup failed
      message: "{{ $.steps.archive.error }}"
    next: [RESOLVE_ERROR]
