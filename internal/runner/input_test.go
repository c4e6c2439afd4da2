package runner_test

import (
	"testing"

	"belfry/internal/runner"
)

func TestARunsOwnInputIsDataInPlaceOfItsTriggers(t *testing.T) {
	r := newRig(t, ` [{id: a, set: {seen: "{{ $.trigger }}"}}]`)
	r.job.Fire.Input = `{"n": 9007199254740993, "text": "{{ 1 + 1 }}"}`
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "a", "seen"), "map[n:9007199254740993 text:{{ 1 + 1 }}]")
}
