- http: {url: "$URL/plain"}
- http:
    method: POST
    url: "$URL/{{ $.trigger }}"
    headers: {X-Note: "{{ $.secrets.KEY }}"}
    query: {source: "{{ $.fire.source }}"}
    json: {notes: ["{{ $.secrets.KEY }}", 1.10]}
- http: {method: PUT, url: "$URL/text", body: "<b>{{ $.secrets.KEY }}</b>"}
- http: {connection: shop, url: /orders}
- http:
    url: "$URL/list"
    paginate: {items: "[$.page.status]", url: "{{ $.page.headers.next ?? null }}", max: 3}
- http:
    connection: shop
    url: /list
    paginate: {items: "[$.secrets.KEY]", query: {page: "{{ $.page.number < 2 ? 2 : null }}"}}
