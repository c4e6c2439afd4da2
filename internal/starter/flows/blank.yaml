name: New flow
triggers:
  - id: schedule
    rules:
      - {kind: days, time: "09:00"}
