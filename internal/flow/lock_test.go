package flow_test

import (
	"strings"
	"testing"

	"belfry/internal/flow"
)

const lockedFlow = "name: F\nsteps: [{id: s, set: {a: b}}]\nlock: "

func TestALockIsWrittenAsItWasGiven(t *testing.T) {
	for _, written := range []string{"Warehouse-DB", "{name: db, limit: 3}", "{name: db, limit: 1}"} {
		doc, err := flow.Parse([]byte(lockedFlow + written))
		if err != nil {
			t.Fatal(err)
		}
		if problems := flow.Validate(doc, flow.Env{}); problems != nil {
			t.Errorf("%s: %v", written, problems)
		}
		if text := string(doc.Clone().YAML()); !strings.Contains(text, "\nlock: "+written+"\n") {
			t.Errorf("%s is written as\n%s", written, text)
		}
	}
}

func TestABadLockIsRefusedAtItsField(t *testing.T) {
	for written, path := range map[string]string{
		`""`:                      "lock",
		`"{{ $.inputs.tenant }}"`: "lock",
		"{limit: 2}":              "lock.name",
		"{name: db, limit: 0}":    "lock.limit",
		"{name: db, limit: 1001}": "lock.limit",
	} {
		doc, err := flow.Parse([]byte(lockedFlow + written))
		if err != nil {
			t.Fatal(err)
		}
		if problems := flow.Validate(doc, flow.Env{}); len(problems) != 1 || problems[0].Path != path {
			t.Errorf("%s gives %v, want a problem at %s", written, problems, path)
		}
	}
}
