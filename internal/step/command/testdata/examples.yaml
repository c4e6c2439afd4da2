- command:
    run: echo "$NOTE"; cat
    shell: sh
    dir: /
    env: {NOTE: "{{ $.secrets.KEY }}"}
    stdin: "{{ $.secrets.KEY }}"
    user: $USER
    leave_running: true
- command:
    host: box
    run: echo "$NOTE"; cat
    env: {NOTE: "{{ $.secrets.KEY }}"}
    stdin: "{{ $.secrets.KEY }}"
