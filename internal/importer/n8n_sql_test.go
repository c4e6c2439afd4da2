package importer

import (
	"strings"
	"testing"

	"belfry/internal/flow"
	placeholderstep "belfry/internal/step/placeholder"
)

func TestAFixedQueryBecomesAStepWhoseRowsAreItems(t *testing.T) {
	doc := chain(t,
		`"type": "n8n-nodes-base.mySql", "credentials": {"mySql": {"name": "Shop DB"}}, "parameters": {"operation": "executeQuery", "query": "SELECT id FROM orders;\n"}`,
		requestNode(`"url": "=https://shop.test/{{ $json.id }}"`),
	).Flows[0].Document()
	sameJSON(t, doc.Steps[0].Spec, `{"connection": "shop-db", "query": "SELECT id FROM orders"}`)
	if problems := flow.Validate(doc, flow.Env{Now: now}); problems != nil || doc.Steps[1].ForEach != "$.steps.n1.rows" {
		t.Errorf("got %v for %s", problems, doc.JSON())
	}
}

func TestAnyOtherQueryIsAPlaceholder(t *testing.T) {
	for parameters, want := range map[string]string{
		`{"table": "orders"}`: "its own query",
		`{"operation": "executeQuery", "query": "=SELECT {{ $json.Year }}"}`:                        "only through params",
		`{"operation": "executeQuery", "query": "SELECT $1", "options": {"queryReplacement": "1"}}`: "its parameters",
		`{"operation": "executeQuery", "query": "SELECT 1; SELECT 2"}`:                              "several statements",
	} {
		got := stepsOf(t, "postgres", 2.5, parameters)[0].Spec
		if placeholder, ok := got.(*placeholderstep.Placeholder); !ok || !strings.Contains(placeholder.Note, want) {
			t.Errorf("%s: got %+v", parameters, got)
		}
	}
}
