package runner_test

import (
	"runtime"
	"testing"

	"belfry/internal/runner"
)

func TestStepsAndCommandsCanNameTheirRun(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	r := newRig(t, `
triggers: [{id: t, timezone: Europe/Berlin, rules: [{kind: days, time: "04:30"}]}]
steps:
  - {id: a, set: {words: "{{ $.flow.name }} {{ $.flow.slug }} {{ $.run.id + 1 }} {{ $.run.url }}"}}
  - {id: b, command: {run: 'printf %s "$BELFRY_RUN_ID $BELFRY_RUN_FLOW $BELFRY_RUN_PLANNED_AT"'}}`)
	r.job.Name = runner.Name{RunID: 41, Slug: "the-test"}
	r.config.BaseURL = "https://belfry.example"
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "a", "words"), "Test the-test 42 https://belfry.example/runs/41")
	r.same(r.value("steps", "b", "stdout"), "41 the-test 2026-03-10T04:30:00+01:00")
}
