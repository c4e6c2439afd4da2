name: Weekly query by mail
description: Every Monday, runs a query and mails it to finance as a table and a CSV file, unless it is empty. Fill in the database, the query and a channel.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: weeks, weekdays: [mon], time: "08:00"}
    missed: latest
steps:
  - id: query
    name: Query
    sql:
      connection: ""
      query: ""
    retry: {attempts: 3, delay: 10s}
    idempotent: true
    next: [any_rows]
  - id: any_rows
    name: Any rows?
    condition:
      cases:
        - {if: "len($.steps.query.rows) > 0", next: [mail_finance]}
  - id: mail_finance
    name: Mail finance
    notify:
      channel: ""
      subject: Report of {{ formatDate($.fire.scheduledAt, "D MMMM YYYY") }}
      message: Here is this week's report. The CSV file has every row.
      table: $.steps.query.rows
      attachments:
        - {name: "report-{{ formatDate($.fire.scheduledAt) }}.csv", content: "{{ toCSV($.steps.query.rows) }}"}
