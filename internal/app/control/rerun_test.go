package control

import (
	"strings"
	"testing"

	"belfry/internal/store"
)

func TestInputsGoToAnotherVersionOnlyIfTheyStillFit(t *testing.T) {
	skipped := &store.Run{VersionID: 1, Inputs: `{"customer":"c","region":"us"}`}
	for declared, want := range map[string]string{
		`{"name": "customer"}, {"name": "note", "default": "new"}`: `{"customer":"c","note":"new"}`,
		`{"name": "customer", "type": "number"}`:                   "inputs.customer: must be a number",
		`{"name": "client", "required": true}`:                     "inputs.client: is required",
	} {
		got, err := inputsForRerun(skipped, &store.Version{ID: 2, Document: `{"inputs": [` + declared + `]}`})
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("with %s: %s, %v; want %s", declared, got, err, want)
		}
	}
}
