name: Change watcher
description: Every hour, fetches a page or a value and tells you only if it differs from the last time. Fill in the address and a channel.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: hours, every: 1}
steps:
  - id: look
    name: Look
    http:
      url: ""
    retry: {attempts: 3, delay: 10s}
    idempotent: true
  - id: tell
    name: Tell
    notify:
      channel: ""
      on_change: $.steps.look.body
      subject: "{{ $.flow.name }}: it has changed"
      message: |-
        {{ string($.steps.look.body)[0:1000] }}

        {{ $.run.url }}
