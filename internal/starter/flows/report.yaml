name: Fortnightly report
description: Every other Monday, fetches the figures of the past two weeks and sends them round. Fill in the address and a channel.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: weeks, every: 2, weekdays: [mon], time: "08:00"}
    missed: latest
steps:
  - id: fetch_figures
    name: Fetch figures
    http:
      url: ""
      query:
        from: '{{ date($.fire.scheduledAt) - duration("14d") }}'
        to: "{{ $.fire.scheduledAt }}"
    retry: {attempts: 3, delay: 10s}
    idempotent: true
    next: [send_the_report]
  - id: send_the_report
    name: Send the report
    notify:
      channel: ""
      subject: Report of {{ $.planned["Day of month"] }} {{ $.planned.Month }}
      message: "{{ $.steps.fetch_figures.body }}"
