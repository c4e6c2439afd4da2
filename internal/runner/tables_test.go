package runner_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"belfry/internal/runner"
)

func TestColumnsKeepTheOrderOfTheirSourceAlsoAfterARestart(t *testing.T) {
	const row = `{"zip":1,"name":{"name":1,"amount":2},"amount":3}`
	const list = `{"amount":2,"name":"all","data":[` + row + `]}`
	for name, c := range map[string]struct{ body, more, rows string }{
		"JSON":           {body: list, rows: "$.steps.get.body.data"},
		"long JSON":      {body: "[" + strings.Repeat(row+",", 2000) + row + "]", rows: "$.steps.get.body[:1]"},
		"pages":          {body: list, more: ", paginate: {items: $.page.body.data}", rows: "$.steps.get.items"},
		"CSV":            {body: "\ufeffOrders\r\n\r\nzip;name;amount\r\n1;a;2\r\n", rows: "fromCSV($.steps.get.body)"},
		"a map in a set": {body: `[{"amount":1,"name":2,"zip":3}]`, rows: "map($.steps.get.body, ({zip: .zip, name: .name, amount: .amount}))"},
		"the trigger":    {body: "1", rows: "$.trigger.data"},
	} {
		for _, pause := range []string{"set: {a: 1}", "wait: {for: 1h}"} {
			t.Run(name, func(t *testing.T) {
				r := newRig(t, `
triggers: [{id: t, rules: [{kind: days, time: "02:00"}], input: {type: json, value: '{"data": []}'}}]
steps:
- {id: get, http: {url: URL/list`+c.more+`}}
- {id: kept, set: {rows: "{{ `+c.rows+` }}"}}
- {id: pause, `+pause+`}
- {id: out, set: {header: "{{ split(toCSV($.steps.kept.rows), '\\n')[0] }}"}}`)
				r.job.Fire.Input = list
				r.routes["/list"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) }
				r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
				r.same(r.value("steps", "out", "header"), "zip,name,amount")
			})
		}
	}
}
