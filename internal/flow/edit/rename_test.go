package edit_test

import (
	"strings"
	"testing"

	"belfry/internal/flow/edit"
	setstep "belfry/internal/step/set"
)

const referring = `{triggers: [{id: t, next: [http]}], steps: [{id: http, http: {url: u}, next: [use]},
	{id: use, set: {a: "{{ $.steps.http.body }}", b: "{{ $.steps.gone }}"}}]}`

func TestRenameUpdatesOutcomesAndExpressions(t *testing.T) {
	doc := parse(t, referring)
	if _, err := edit.Rename(doc, "step:http", "fetch"); err != nil {
		t.Fatal(err)
	}
	if got := shape(doc); got != "fetch>use t>fetch" || (*doc.Steps[1].Spec.(*setstep.Set))["a"] != "{{ $.steps.fetch.body }}" {
		t.Errorf("got %s", doc.JSON())
	}
	for _, id := range []string{"use", "", "two words", "RESOLVE_ERROR"} {
		if _, err := edit.Rename(doc, "step:fetch", id); err == nil {
			t.Errorf("the id %q was accepted", id)
		}
	}
}

func TestAnIDFollowsTheNameAsItIsTyped(t *testing.T) {
	doc := parse(t, referring)
	for _, c := range [][2]string{{"Use", "use_2"}, {"Gone", "gone_2"}, {"", "http"}, {"2 orders", "step_2_orders"}, {"Café orders!", "cafe_orders"}} {
		old := doc.Steps[0].Name
		doc.Steps[0].Name = c[0]
		edit.FollowName(doc, 0, old)
		if got := doc.Steps[0].ID; got != c[1] || !strings.Contains((*doc.Steps[1].Spec.(*setstep.Set))["a"].(string), c[1]) || (*doc.Steps[1].Spec.(*setstep.Set))["b"] != "{{ $.steps.gone }}" {
			t.Errorf("named %q: got %s", c[0], doc.JSON())
		}
	}
	doc.Steps[1].Name = "Other"
	if edit.FollowName(doc, 1, ""); doc.Steps[1].ID != "use" {
		t.Errorf("a chosen id became %q", doc.Steps[1].ID)
	}
}
