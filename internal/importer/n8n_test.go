package importer

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/problem"
	httpstep "belfry/internal/step/http"
	placeholderstep "belfry/internal/step/placeholder"
)

// workflowWith is a daily trigger followed by one node.
func workflowWith(node string) string {
	return `{"nodes": [{"name": "Start", "type": "n8n-nodes-base.scheduleTrigger", "typeVersion": 1.2},
		{"name": "It", ` + node + `}], "connections": {"Start": {"main": [[{"node": "It"}]]}}}`
}

func stepsOf(t *testing.T, kind string, version float64, parameters string) []flow.Step {
	t.Helper()
	node := fmt.Sprintf(`"type": "n8n-nodes-base.%s", "typeVersion": %v, "parameters": %s`, kind, version, parameters)
	return read(t, workflowWith(node), Options{Zone: "Asia/Tokyo"}).Flows[0].Document().Steps
}

func scheduleOf(t *testing.T, kind, parameters string, opts Options) *Result {
	t.Helper()
	return read(t, fmt.Sprintf(`{"nodes": [{"name": "T", "type": "n8n-nodes-base.%s", "typeVersion": 1, "parameters": %s}]}`, kind, parameters), opts)
}

func TestScheduleRules(t *testing.T) {
	for _, c := range []struct{ rule, from, want, note string }{
		{`{}`, "", `{"kind": "days", "every": 1, "time": "00:00"}`, ""},
		{`{"field": "seconds"}`, "", `{"kind": "seconds", "every": 30}`, ""},
		{`{"field": "minutes"}`, "", `{"kind": "minutes", "every": 5}`, ""},
		{`{"field": "hours", "triggerAtMinute": "={{ 12 }}"}`, "", `{"kind": "hours", "every": 1, "minute": 12}`, ""},
		{`{"field": "weeks"}`, "", `{"kind": "weeks", "every": 1, "weekdays": ["sun"], "time": "00:00"}`, ""},
		{`{"field": "weeks", "triggerAtDay": []}`, "", `{"kind": "weeks", "every": 1, "weekdays": ["sun", "mon", "tue", "wed", "thu", "fri", "sat"], "time": "00:00"}`, ""},
		{`{"field": "months", "triggerAtHour": 20}`, "", `{"kind": "months", "every": 1, "days": [1], "time": "20:00"}`, ""},
		{`{"field": "cronExpression", "expression": " 0 0 9 * 3 * "}`, "", `{"kind": "cron", "expr": "0 0 9 * 3 *"}`, "January is 1"},
		{`{"field": "cronExpression"}`, "", `{"kind": "cron"}`, "Correct this"},
		{`{"field": "seconds", "secondsInterval": 120}`, "", `{"kind": "minutes", "every": 2}`, ""},
		{`{"field": "minutes", "minutesInterval": 60}`, "", `{"kind": "hours", "every": 1}`, ""},
		{`{"field": "minutes", "minutesInterval": 90}`, "", `{"kind": "interval", "period": "90m"}`, "interval"},
		{`{"field": "hours", "hoursInterval": 24, "triggerAtMinute": 5}`, "", `{"kind": "days", "every": 1, "time": "00:05"}`, ""},
		{`{"daysInterval": 0}`, "", `{"kind": "days", "every": 1, "time": "00:00"}`, "read as 1"},
		{`{"daysInterval": 3}`, "", `{"kind": "days", "every": 3, "time": "00:00"}`, "keep it in step"},
		{`{"daysInterval": 3}`, "2027-03-02", `{"kind": "days", "every": 3, "time": "00:00", "from": "2027-03-02"}`, ""},
		{`{"daysInterval": 35}`, "2027-03-02", `{"kind": "weeks", "every": 5, "weekdays": ["tue"], "time": "00:00", "from": "2027-03-02"}`, ""},
		{`{"daysInterval": 360, "triggerAtHour": 3}`, "2027-03-02", `{"kind": "interval", "period": "360d", "start": "2028-02-25 03:00"}`, "clocks change"},
		{`{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [3, 0]}`, "2027-03-03",
			`{"kind": "weeks", "every": 2, "weekdays": ["sun"], "time": "00:00", "from": "2027-02-28"},
			 {"kind": "weeks", "every": 2, "weekdays": ["wed"], "time": "00:00", "from": "2027-03-03"}`, ""},
		{`{"triggerAtMinute": "={{Math.floor(Math.random() * 60)}}\n"}`, "", `{"kind": "days", "every": 1, "time": "00:00"}`, "jitter of up to 59m"},
		{`{"triggerAtHour": "={{ $vars.hour }}"}`, "", `{"kind": "days", "every": 1, "time": "00:00", "disabled": true}`, "$vars.hour"},
	} {
		t.Run(c.rule, func(t *testing.T) {
			result := scheduleOf(t, "scheduleTrigger", `{"rule": {"interval": [`+c.rule+`]}}`, Options{Zone: "UTC", From: c.from})
			sameJSON(t, result.Flows[0].Document().Triggers[0].Rules, "["+c.want+"]")
			if c.note != "" {
				wantNote(t, result, "", c.note)
			} else if result.Notes != nil {
				t.Errorf("notes: %q", result.Notes)
			}
		})
	}
}

func TestOlderScheduleNodes(t *testing.T) {
	result := scheduleOf(t, "cron", `{"triggerTimes": {"item": [{}, {"mode": "everyMinute"}, {"mode": "everyX"},
		{"mode": "everyWeek", "hour": 7}, {"mode": "custom", "cronExpression": "*/5 * * * *"}]}}`, Options{})
	sameJSON(t, result.Flows[0].Document().Triggers[0].Rules, `[{"kind": "days", "every": 1, "time": "14:00"}, {"kind": "minutes", "every": 1},
		{"kind": "hours", "every": 2}, {"kind": "weeks", "every": 1, "weekdays": ["mon"], "time": "07:00"}, {"kind": "cron", "expr": "*/5 * * * *"}]`)
	if result.Questions.At("timezone") == "" {
		t.Error("the zone is not asked for")
	}
}

func TestMissedRunSetting(t *testing.T) {
	for policy, want := range map[string]string{"skip": "[:2]", "coalesce_owner": "[latest:2]", "coalesce": "[latest:1 latest:1]"} {
		var got []string
		result := scheduleOf(t, "scheduleTrigger", `{"rule": {"interval": [{}, {"field": "hours"}]}, "misfirePolicy": "`+policy+`"}`, Options{})
		for _, trigger := range result.Flows[0].Document().Triggers {
			got = append(got, fmt.Sprintf("%s:%d", trigger.Missed, len(trigger.Rules)))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", policy, got, want)
		}
	}
}

func TestStepsThatMapExactly(t *testing.T) {
	for _, c := range []struct {
		kind             string
		version          float64
		parameters, want string
	}{
		{"wait", 1, `{"amount": 2}`, `"wait": {"for": "2h"}`},
		{"wait", 1.1, `{"amount": 2}`, `"wait": {"for": "2s"}`},
		{"wait", 1.1, `{"amount": 1.5, "unit": "minutes"}`, `"wait": {"for": "90s"}`},
		{"wait", 1.1, `{"resume": "specificTime", "dateTime": "2027-05-01T09:00:00"}`, `"wait": {"until": "2027-05-01T09:00:00+09:00"}`},
		{"executeCommand", 1, `{"command": "=df -h"}`, `"command": {"run": "df -h", "leave_running": true}, "timeout": "none"`},
		{"set", 2, `{"values": {"string": [{"name": "a.b", "value": "{{ x"}], "number": [{"name": "n"}]}}`, `"set": {"a": {"b": "{{ \"{{\" }} x"}, "n": 0}`},
		{"set", 3.1, `{"fields": {"values": [{"name": "a.b", "type": "arrayValue", "arrayValue": "[1]"}]}, "options": {"dotNotation": false}}`, `"set": {"a.b": [1]}`},
		{"set", 3.4, `{"mode": "raw", "jsonOutput": "={\"at\": {{ $json['Day of week'] }}}"}`, `"set": {"at": "{{ $.planned[\"Day of week\"] }}"}`},
		{"httpRequest", 1, `{"url": "http://a.example", "requestMethod": "PUT", "bodyParametersUi": {"parameter": [{"name": "a", "value": "b"}]}}`,
			`"http": {"method": "PUT", "url": "http://a.example", "json": {"a": "b"}}, "timeout": "1h"`},
		{"httpRequest", 4.2, `{"url": "http://a.example"}`, `"http": {"method": "GET", "url": "http://a.example"}, "timeout": "5m"`},
		{"httpRequest", 4, `{"url": "http://a.example", "method": "=POST", "sendBody": true, "contentType": "form-urlencoded", "options": {"timeout": 1500},
			"bodyParameters": {"parameters": [{"name": "a b", "value": "c&d"}]}, "queryParameters": {"parameters": [{"name": "unsent"}]}}`,
			`"http": {"method": "POST", "url": "http://a.example", "body": "a+b=c%26d", "headers": {"Content-Type": "application/x-www-form-urlencoded"}}, "timeout": "1500ms"`},
		{"if", 1, `{"combineOperation": "any", "conditions": {"number": [{"value1": "={{ $json.Hour }}", "value2": 5}],
			"string": [{"value1": "={{ $json.Month }}", "operation": "regex", "value2": "/^ma/i"}]}}`,
			`"condition": {"cases": [{"if": "float(($.planned.Hour ?? 0)) < 5 || string(($.planned.Month ?? \"\")) matches \"(?i)^ma\""}]}`},
	} {
		steps := stepsOf(t, c.kind, c.version, c.parameters)
		if request, ok := steps[0].Spec.(*httpstep.HTTP); ok {
			delete(request.Headers, "Accept")
		}
		sameJSON(t, steps, `[{"id": "it", "name": "It", `+c.want+`}]`)
	}
}

func TestAnythingElseIsAPlaceholderThatSaysWhy(t *testing.T) {
	for _, c := range [][3]string{
		{"code", `{}`, "no step like code"},
		{"ssh", `{"command": "uptime"}`, "exit code"},
		{"wait", `{"resume": "webhook"}`, "waits for a webhook"},
		{"executeCommand", `{"command": "=rm {{ $json.Year }}"}`, "env or stdin"},
		{"httpRequest", `{"options": {"allowUnauthorizedCerts": true}}`, "certificates"},
		{"httpRequest", `{"options": {"followRedirect": false}}`, "redirects"},
		{"httpRequest", `{"sendBody": true, "contentType": "multipart-form-data"}`, "multipart"},
		{"httpRequest", `{"authentication": "genericCredentialType", "genericAuthType": "httpHeaderAuth"}`, "credential"},
	} {
		if got := stepsOf(t, c[0], 4, c[1])[0]; got.Kind() != placeholderstep.Kind || !strings.Contains(got.Spec.(*placeholderstep.Placeholder).Note, c[2]) {
			t.Errorf("%s %s: got %+v, want a placeholder about %q", c[0], c[1], got, c[2])
		}
	}
}

func TestConnections(t *testing.T) {
	result := read(t, `[{"name": "Pages", "nodes": [
		{"name": "Hook", "type": "n8n-nodes-base.webhook"},
		{"name": "Only after the hook", "type": "n8n-nodes-base.wait"},
		{"name": "Off", "type": "n8n-nodes-base.code", "disabled": true},
		{"name": "Log", "type": "n8n-nodes-base.executeCommand", "parameters": {"command": "b"}},
		{"name": "Page", "type": "n8n-nodes-base.executeCommand", "parameters": {"command": "a"},
		 "onError": "continueErrorOutput", "retryOnFail": true, "maxTries": 9},
		{"name": "T", "type": "n8n-nodes-base.scheduleTrigger"}],
		"connections": {"Hook": {"main": [[{"node": "Only after the hook"}]]}, "Gone": {"main": [[{"node": "Log"}]]},
			"T": {"main": [[{"node": "Off"}]]}, "Off": {"main": [[{"node": "Page"}]]},
			"Page": {"main": [[{"node": "Page"}], [{"node": "Log"}]]}}}, {"nodes": []}]`, Options{})
	doc := result.Flows[0].Document()
	sameJSON(t, doc.Triggers[0].Next, `["page"]`)
	sameJSON(t, doc.Steps[0], `{"id": "page", "name": "Page", "command": {"run": "a", "leave_running": true}, "timeout": "none",
		"retry": {"attempts": 5, "delay": "1s"}, "next": ["back_to_page"], "on_error": ["log"]}`)
	if len(doc.Steps) != 3 || doc.Steps[1].Kind() != placeholderstep.Kind {
		t.Errorf("got %s", doc.YAML())
	}
	wantNote(t, result, `Pages, node "Hook"`, "webhook")
	wantNote(t, result, "Only after the hook", "not on a path")
	wantNote(t, result, "Off", "disabled")
	wantNote(t, result, "Pages", `"Gone"`)
	wantNote(t, result, "workflow 2", "Not imported")
}

// Mutating bytes rarely gets past the JSON decoder, so this puts odd values at every place of an export.
func TestAnyValueAnywhereGivesFlowsOrAMessage(t *testing.T) {
	var export any
	if err := json.Unmarshal([]byte(fixture(t, "orders.n8n.json")), &export); err != nil {
		t.Fatal(err)
	}
	odd := []any{nil, "", "={{", "={{ $json[0] }}", strings.Repeat(".", 20_000), -1e300, 0.5, []any{nil}, map[string]any{}}
	var visit func(value any, set func(any))
	visit = func(value any, set func(any)) {
		for _, replacement := range odd {
			set(replacement)
			file, _ := json.Marshal(export)
			result, err := Read(file, Options{Now: now})
			if _, stated := errors.AsType[problem.List](err); err != nil && !stated || err == nil && len(result.Flows) == 0 {
				t.Fatalf("%v from %s", err, file)
			}
		}
		set(value)
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				visit(inner, func(v any) { value[name] = v })
			}
		case []any:
			for i, inner := range value {
				visit(inner, func(v any) { value[i] = v })
			}
		}
	}
	visit(export, func(v any) { export = v })
}

func FuzzN8N(f *testing.F) {
	f.Add(fixture(f, "orders.n8n.json"))
	f.Fuzz(func(t *testing.T, text string) {
		result, err := Read([]byte(text), Options{Now: now})
		if err != nil {
			return
		}
		for _, imported := range result.Flows {
			if order := imported.Document().Graph().Order(); len(order) != len(imported.Document().Steps) {
				t.Fatalf("a cycle in %s", imported.Document().JSON())
			}
		}
	})
}
