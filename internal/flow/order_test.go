package flow_test

import (
	"encoding/json"
	"strings"
	"testing"

	"belfry/internal/flow"
)

func arrows(doc flow.Document) string {
	var all []string
	for _, s := range doc.Steps {
		for _, next := range s.Next {
			all = append(all, s.ID+">"+next)
		}
	}
	return strings.Join(all, " ")
}

func TestStepsWithoutOutcomesRunInTheOrderListed(t *testing.T) {
	const three = "steps: [{id: a, set: {}}, {id: b, set: {}}, {id: c, set: {}}]\n"
	for source, want := range map[string]string{
		three: "a>b b>c",
		three + "triggers: [{id: t}, {id: u, next: [c]}]":                                 "a>b",
		three + "triggers: [{id: t, next: [a, b, c]}]":                                    "",
		"steps: [{id: a, set: {}, next: [c]}, {id: b, set: {}}, {id: c, set: {}}]":        "a>c",
		"steps: [{id: a, set: {}, on_error: [c]}, {id: b, set: {}}, {id: c, set: {}}]":    "",
		"steps: [{id: a, set: {}, next: []}, {id: b, set: {}}]":                           "",
		"steps: [{id: a, condition: {cases: [{if: 'true'}]}}, {id: b, set: {}}]":          "",
		"steps: [{id: a, set: {}}, {set: {}}, {id: a, set: {}}, {id: RESOLVE_ERROR}]":     "",
		`{"steps": [{"id": "a", "set": {}, "next": null}, {"id": "b", "set": {"n": 1}}]}`: "a>b",
	} {
		if got := arrows(parse(t, source)); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}

func TestAStoredDraftsUnlinkedStepsStayUnlinked(t *testing.T) {
	stored, err := flow.Decode([]byte(`{"name":"x","steps":[{"id":"a","set":{}},{"id":"b","set":{}}]}`))
	if err != nil || arrows(stored) != "" {
		t.Fatalf("got %q, %v", arrows(stored), err)
	}
	inAnAnswer, _ := json.Marshal(stored)
	for _, written := range [][]byte{stored.JSON(), stored.YAML(), stored.Clone().YAML(), inAnAnswer} {
		again := parse(t, string(written))
		if arrows(again) != "" || !again.Equal(stored) {
			t.Errorf("%s came back as %s", written, again.JSON())
		}
	}
}
