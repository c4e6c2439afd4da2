package app_test

import (
	"fmt"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/apptest"
	"belfry/internal/flow"
)

func reviewOf(t *testing.T, a *app.App, triggers string) authoring.Review {
	t.Helper()
	doc, err := flow.Parse([]byte("{name: R, steps: [{id: s, set: {}}], triggers: [" + triggers + "]}"))
	if err != nil {
		t.Fatal(err)
	}
	review, err := a.Flows.Review(t.Context(), apptest.Viewer, "r", doc)
	if err != nil {
		t.Fatal(err)
	}
	return review
}

func TestAReviewCountsTheRunsOfADocumentThatIsNotSaved(t *testing.T) {
	a := apptest.New(t, apptest.NewClock(t, "2027-03-01T00:00:00Z").Use)
	const mondays = `{id: t, rules: [{kind: weeks, weekdays: [mon], time: "09:00"}]}`
	if first := reviewOf(t, a, mondays); first.Live != 0 || first.Triggers[0].Added.Count != 5 {
		t.Errorf("before the flow exists: %+v", first)
	}
	apptest.Publish(t, a, "r", "{name: R, steps: [{id: s, set: {}}], triggers: ["+mondays+"]}")
	for triggers, want := range map[string]string{
		mondays: "0 changes: +0 -0 ~0 =5, 0 at once",
		"":      "1 changes: +0 -5 ~0 =0, 0 at once",
		`{id: t, rules: [{kind: weeks, weekdays: [mon, tue], time: "09:00"}]}`:                  "1 changes: +5 -0 ~0 =5, 0 at once",
		`{id: t, rules: [{kind: weeks, weekdays: [mon], time: "09:30"}, {kind: once, in: 0m}]}`: "1 changes: +0 -0 ~5 =0, 1 at once",
		`{id: t, max_runs: 2, rules: [{kind: weeks, weekdays: [mon], time: "09:00"}]}`:          "1 changes: +0 -3 ~0 =2, 0 at once",
	} {
		review := reviewOf(t, a, triggers)
		r := review.Triggers[0]
		got := fmt.Sprintf("%d changes: +%d -%d ~%d =%d, %d at once", len(review.Changes), r.Added.Count, r.Dropped.Count, r.Moved.Count, r.Unchanged, len(r.AtOnce))
		if got != want {
			t.Errorf("%s: got %s, want %s", triggers, got, want)
		}
	}
	moved := reviewOf(t, a, `{id: t, timezone: Europe/Paris, rules: [{kind: weeks, weekdays: [mon], time: "09:00"}]}`).Triggers[0].Moved.First[0]
	if got := moved.From.Format(time.RFC3339) + " " + moved.At.Format(time.RFC3339); got != "2027-03-01T10:00:00+01:00 2027-03-01T09:00:00+01:00" {
		t.Errorf("got %s", got)
	}
	if refused := reviewOf(t, a, `{id: t, rules: [{kind: cron, expr: "0 0 30 2 *"}]}`); refused.Problems.At("triggers[0].rules[0]") == "" {
		t.Errorf("got %+v", refused)
	}
}

func TestFlowsOfOneNameEachGetASlug(t *testing.T) {
	a := apptest.New(t)
	slugs := map[string]bool{}
	for range 25 {
		created, err := a.Flows.CreateFlow(t.Context(), apptest.Editor, flow.Document{Name: "Same name"})
		if err != nil {
			t.Fatal(err)
		}
		slugs[created.Slug] = true
	}
	if len(slugs) != 25 || !slugs["same-name"] || !slugs["same-name-2"] {
		t.Errorf("got %v", slugs)
	}
}
