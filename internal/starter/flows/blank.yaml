name: New flow
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: days, time: "09:00"}
