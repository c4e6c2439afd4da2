name: Office-hours sync
description: Every 15 minutes in office hours, fetches what changed since the last success and passes each item on. Fill in the two addresses.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: minutes, every: 15}
    window: {weekdays: [mon, tue, wed, thu, fri], from: "09:00", to: "18:00"}
steps:
  - id: fetch_changes
    name: Fetch changes
    http:
      url: ""
      query:
        since: '{{ $.fire.lastSuccessAt ?? "1970-01-01T00:00:00Z" }}'
        until: "{{ $.fire.scheduledAt }}"
    retry: {attempts: 3, delay: 2s}
    idempotent: true
    next: [anything_new]
  - id: anything_new
    name: Anything new?
    condition:
      cases:
        - {if: "len($.steps.fetch_changes.body) > 0", next: [send_each]}
      else: [RESOLVE_SUCCESS]
  - id: send_each
    name: Send each
    for_each: $.steps.fetch_changes.body
    http:
      method: POST
      url: ""
      json: "{{ $.item }}"
    retry: {attempts: 3, delay: 2s}
