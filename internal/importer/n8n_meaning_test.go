package importer

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	conditionstep "belfry/internal/step/condition"
	httpstep "belfry/internal/step/http"
	setstep "belfry/internal/step/set"
)

func TestRulesFireOnTheDaysThatTheyDidInN8N(t *testing.T) {
	for _, c := range []struct{ rule, recorded, want string }{
		{`{"field": "months", "monthsInterval": 3}`, `[]`, "1 Apr 00, 1 Jul 00, 1 Oct 00"},
		{`{"field": "months", "monthsInterval": 12}`, `[]`, "1 Jan 00, 1 Jan 00, 1 Jan 00"},
		{`{"field": "months", "monthsInterval": 5}`, `[10]`, "1 Apr 00, 1 Sep 00, 1 Feb 00"},
		{`{"field": "months", "monthsInterval": 5}`, `[24325]`, "1 Jul 00, 1 Dec 00, 1 May 00"},
		{`{"daysInterval": 3}`, `[68]`, "12 Mar 00, 15 Mar 00, 18 Mar 00"},
		{`{"daysInterval": 3}`, `[68], "recurrenceRuleSignatures": ["weeks:2"]`, "13 Mar 00, 16 Mar 00, 19 Mar 00"},
		// Week 10 of 2027 began on Sunday 28 February.
		{`{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [5]}`, `[10]`, "19 Mar 00, 2 Apr 00, 16 Apr 00"},
		{`{"field": "weeks", "weeksInterval": 2, "triggerAtDay": [0, 5]}`, `[11]`, "12 Mar 00, 21 Mar 00, 26 Mar 00"},
		{`{"field": "hours", "hoursInterval": 5}`, `[9]`, "10 Mar 14, 10 Mar 19, 11 Mar 00"},
		{`{"field": "cronExpression", "expression": "0 3 1-31 * 1"}`, `[]`, "15 Mar 03, 22 Mar 03, 29 Mar 03"},
		{`{"field": "cronExpression", "expression": "0 0 3 15 * 0-6"}`, `[]`, "15 Mar 03, 15 Apr 03, 15 May 03"},
		{`{"field": "cronExpression", "expression": "0 3 */10 * 1"}`, `[]`, "11 Mar 03, 15 Mar 03, 21 Mar 03"},
	} {
		result := read(t, `{"staticData": {"node:T": {"recurrenceRules": `+c.recorded+`}}, "nodes": [{"name": "T",
			"type": "n8n-nodes-base.scheduleTrigger", "typeVersion": 1.2, "parameters": {"rule": {"interval": [`+c.rule+`]}}}]}`, Options{Zone: "UTC"})
		var next []string
		for _, at := range result.Flows[0].Outlook(flow.Env{Now: now}).Next {
			next = append(next, at.Format("2 Jan 15"))
		}
		if got := strings.Join(next, ", "); got != c.want {
			t.Errorf("%s after %s: fires on %s, want %s", c.rule, c.recorded, got, c.want)
		}
	}
}

func TestAWorkflowIsTheSameJobWheneverItIsExportedOrImported(t *testing.T) {
	source := func(day int, now time.Time) [32]byte {
		result, err := Read(fmt.Appendf(nil, `{"staticData": {"node:T": {"recurrenceRules": [%d]}}, "nodes": [{"name": "T", "position": [%[1]d, 0],
			"type": "n8n-nodes-base.scheduleTrigger", "parameters": {"rule": {"interval": [{"daysInterval": 40}]}}}]}`, day), Options{Now: now})
		if err != nil {
			t.Fatal(err)
		}
		return result.Flows[0].Source
	}
	if source(20, now) != source(60, now.AddDate(1, 0, 0)) {
		t.Error("it would be imported again")
	}
}

// between is a schedule, a node whose two outputs lead to Report and Page, and those.
func between(t *testing.T, node, report string) flow.Document {
	t.Helper()
	return read(t, `{"nodes": [{"name": "T", "type": "n8n-nodes-base.scheduleTrigger"}, {"name": "It", `+node+`},
		{"name": "Report", "type": "n8n-nodes-base.set", "typeVersion": 3.4, "parameters": {"assignments": {"assignments": [{"name": "a", "value": "`+report+`"}]}}},
		{"name": "Page", "type": "n8n-nodes-base.wait"}],
		"connections": {"T": {"main": [[{"node": "It"}]]}, "It": {"main": [[{"node": "Report"}], [{"node": "Page"}]]}}}`, Options{Zone: "UTC"}).Flows[0].Document()
}

func TestRequestsAskForJSONAndDataIsATextAnswer(t *testing.T) {
	doc := between(t, `"type": "n8n-nodes-base.httpRequest", "typeVersion": 4.2`, "={{ $json.data }}")
	if accept := doc.Steps[0].Spec.(*httpstep.HTTP).Headers["Accept"]; !strings.HasPrefix(accept, "application/json,") {
		t.Errorf("it accepts %q", accept)
	}
	template, err := expression.ParseTemplate((*doc.Steps[1].Spec.(*setstep.Set))["a"].(string))
	if err != nil {
		t.Fatal(err)
	}
	for want, body := range map[string]any{"pong": "pong", "inner": map[string]any{"data": "inner"}, "": map[string]any{}} {
		got, err := template.Text(&expression.Scope{Root: map[string]any{"steps": map[string]any{"it": map[string]any{"body": body}}}, Now: now})
		if got != want || err != nil {
			t.Errorf("after %v: got %q, %v", body, got, err)
		}
	}
	own := stepsOf(t, "httpRequest", 4, `{"sendHeaders": true, "headerParameters": {"parameters": [{"name": "accept", "value": "text/csv"}]}}`)
	sameJSON(t, own[0].Spec.(*httpstep.HTTP).Headers, `{"accept": "text/csv"}`)
}

func TestBranchesStayApartWhereANodeHasNoEquivalent(t *testing.T) {
	for _, test := range []string{
		`{"leftValue": "={{ $now.hour }}", "rightValue": 9, "operator": {"type": "number", "operation": "gt"}}`,
		`{"leftValue": "={{ $json.Year }}", "rightValue": 9, "operator": {"type": "array", "operation": "contains"}}`,
	} {
		doc := between(t, `"type": "n8n-nodes-base.if", "typeVersion": 2, "parameters": {"conditions": {"conditions": [`+test+`]}}`, "")
		condition := doc.Steps[0].Spec.(*conditionstep.Condition)
		sameJSON(t, [][]string{condition.Cases[0].Next, condition.Else}, `[["report"], ["page"]]`)
		if problems := flow.Validate(doc, flow.Env{Now: now}); !strings.Contains(problems.At("steps[0].condition.cases[0].if"), "could not translate") {
			t.Errorf("got %v", problems)
		}
	}

	code := between(t, `"type": "n8n-nodes-base.code", "onError": "continueErrorOutput"`, "").Steps[0]
	sameJSON(t, [][]string{code.Next, code.OnError}, `[["report"], ["page"]]`)

	steps := between(t, `"type": "n8n-nodes-base.switch"`, "").Steps
	cases := steps[1].Spec.(*conditionstep.Condition).Cases
	sameJSON(t, [][]string{steps[0].Next, cases[0].Next, cases[1].Next}, `[["it_output"], ["report"], ["page"]]`)
}

func TestJavaScriptMarksItsFieldAndTheRequestIsKept(t *testing.T) {
	for _, js := range []string{"$now.toISO()", "$json.a.toUpperCase()", "$('It').item.json.a"} {
		doc := read(t, workflowWith(`"type": "n8n-nodes-base.httpRequest", "typeVersion": 4, "parameters": {"url": "http://a.example", "method": "POST",
			"sendQuery": true, "queryParameters": {"parameters": [{"name": "since", "value": "={{ `+js+` }}"}, {"name": "limit", "value": "5"}]}}`), Options{}).Flows[0].Document()
		if request := doc.Steps[0].Spec.(*httpstep.HTTP); request.URL != "http://a.example" || request.Method != http.MethodPost || request.Query["limit"] != "5" {
			t.Errorf("got %s", doc.JSON())
		}
		if problems := flow.Validate(doc, flow.Env{Now: now}); len(problems) != 1 || !strings.Contains(problems.At("steps[0].http.query.since"), js) {
			t.Errorf("got %v", problems)
		}
	}
	if steps := stepsOf(t, "httpRequest", 4, `{"url": "http://a.example", "options": {"proxy": "http://b.example"}}`); steps[1].Spec.(*httpstep.HTTP).URL != "http://a.example" {
		t.Errorf("got %+v", steps)
	}
}
