name: Hello, Belfry
description: Works out a greeting every ten seconds. It needs no other service, so you can publish it and watch it fire.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: seconds, every: 10}
steps:
  - id: read_the_clock
    name: Read the clock
    set:
      hour: "{{ int($.planned.Hour) }}"
      time: '{{ $.planned["Readable time"] }}'
    next: [before_noon]
  - id: before_noon
    name: Before noon?
    condition:
      cases:
        - {if: "$.steps.read_the_clock.hour < 12", next: [morning]}
      else: [later]
  - id: morning
    name: Morning
    set:
      greeting: Good morning, it is {{ $.steps.read_the_clock.time }}
  - id: later
    name: Later
    set:
      greeting: Hello, it is {{ $.steps.read_the_clock.time }}
