- http: {url: "$URL/plain"}
- http:
    method: POST
    url: "$URL/{{ $.trigger }}"
    headers: {X-Note: "{{ $.secrets.KEY }}"}
    query: {source: "{{ $.fire.source }}"}
    json: {notes: ["{{ $.secrets.KEY }}", 1.10]}
- http: {method: PUT, url: "$URL/text", body: "<b>{{ $.secrets.KEY }}</b>"}
