name: Sync with a cursor
description: Every 5 minutes, fetches the items after the last one that it has passed on, and sends each. Fill in the two addresses, and the name of the items' id.
triggers:
  - id: schedule
    name: Schedule
    rules:
      - {kind: minutes, every: 5}
steps:
  - id: fetch_new_items
    name: Fetch new items
    http:
      url: ""
      query: {after: "{{ $.state.cursor ?? 0 }}"}
    retry: {attempts: 3, delay: 2s}
    idempotent: true
  - id: send_each
    name: Send each
    for_each: $.steps.fetch_new_items.body
    http:
      method: POST
      url: ""
      json: "{{ $.item }}"
    retry: {attempts: 3, delay: 2s}
  - id: move_the_cursor
    name: Move the cursor
    remember:
      cursor: "{{ $.steps.fetch_new_items.body[-1].id ?? $.state.cursor }}"
