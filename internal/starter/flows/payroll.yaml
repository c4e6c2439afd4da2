name: Payroll
description: Starts the pay run on the last business day of each month. Fill in the address and a channel, and pick your holiday calendar in the trigger.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: months, nth: -1, day: business, time: "10:00"}
    missed: latest
    catch_up: 3d
steps:
  - id: start_the_pay_run
    name: Start the pay run
    http:
      method: POST
      url: ""
      json: {period: "{{ $.fire.scheduledAt[0:7] }}"}
    next: [tell_finance]
  - id: tell_finance
    name: Tell finance
    notify:
      channel: ""
      subject: Payroll for {{ $.planned.Month }} {{ $.planned.Year }}
      message: The pay run has started.
