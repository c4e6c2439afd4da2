- notify: {channel: ops, subject: "From {{ $.fire.source }}", message: "{{ $.secrets.KEY }}"}
- notify:
    channel: ops
    to: "{{ $.fire.source }}@example.com"
    table: "[{key: $.secrets.KEY}]"
    attachments: [{name: "{{ $.fire.source }}.csv", content: "{{ toCSV([{key: $.secrets.KEY}]) }}"}]
- notify: {channel: ops, message: Changed, on_change: $.fire.source}
