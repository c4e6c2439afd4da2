package app_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
)

// follower is a flow with one trigger that has this after, or with no trigger.
func follower(after string) string {
	document := "name: Link\nsteps: [{id: s, set: {cause: '{{ $.trigger }}', at: '{{ $.fire.scheduledAt }}'}}]\n"
	if after == "" {
		return document
	}
	return document + "triggers: [{id: t, after: {" + after + "}}]"
}

func refusalOf(t *testing.T, err error) string {
	t.Helper()
	problems, _ := errors.AsType[problem.List](err)
	if len(problems) == 0 || !strings.HasSuffix(problems[0].Path, "triggers[0].after.flows[0]") {
		t.Fatalf("got %v, want a problem at the flow", err)
	}
	return problems[0].Message
}

func TestPublishingRefusesCyclesAndUnknownFlows(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "other", follower(""))
		apptest.Publish(t, a, "a", follower(""))
		apptest.Publish(t, a, "b", follower("flows: [a]"))
		apptest.Publish(t, a, "c", follower("flows: [b]"))
		for followed, want := range map[string]string{
			"c": "a runs after c, which runs after b, which runs after a", "a": "cannot follow itself", "typo": `no flow with the slug "typo"`,
		} {
			apptest.Save(t, a, "a", follower("flows: "+followed))
			_, err := a.Flows.Publish(t.Context(), apptest.Admin, "a", "", authoring.AnyRevision)
			if got := refusalOf(t, err); !strings.Contains(got, want) {
				t.Errorf("following %s: %s", followed, got)
			}
		}

		apptest.Publish(t, a, "b", follower(""))
		apptest.Publish(t, a, "a", follower("flows: [b]"))
		_, err := a.Flows.Activate(t.Context(), apptest.Admin, "b", 1)
		refusalOf(t, err)

		own := apptest.Save(t, a, "c", follower("flows: [other]"))
		narrow := apptest.Editor
		narrow.Reach = &auth.Reach{IDs: []int64{own.ID}, Slugs: []string{"c"}}
		_, err = a.Flows.Publish(t.Context(), narrow, "c", "", authoring.AnyRevision)
		refusalOf(t, err)
	})
}

func TestOfTwoPublishesThatCloseACycleOneIsRefused(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		for round := range 10 {
			slugs := []string{fmt.Sprint("x", round), fmt.Sprint("y", round)}
			apptest.Save(t, a, slugs[0], follower("flows: "+slugs[1]))
			apptest.Save(t, a, slugs[1], follower("flows: "+slugs[0]))
			var errs [2]error
			var both sync.WaitGroup
			for i, slug := range slugs {
				both.Go(func() { _, errs[i] = a.Flows.Publish(t.Context(), apptest.Admin, slug, "", authoring.AnyRevision) })
			}
			both.Wait()
			if (errs[0] == nil) == (errs[1] == nil) {
				t.Fatalf("the publishes gave %v", errs)
			}
		}
	})
}

func TestFilesAreAppliedInAnyOrderAndMayTurnAChainRound(t *testing.T) {
	a := apptest.New(t)
	apply := func(dryRun bool, afters ...string) ([]authoring.Applied, error) {
		request := authoring.ApplyRequest{Publish: true, DryRun: dryRun}
		for i, after := range afters {
			document, err := flow.Parse([]byte(follower(after)))
			if err != nil {
				t.Fatal(err)
			}
			request.Files = append(request.Files, authoring.FlowFile{Slug: fmt.Sprint("f", i), Document: document})
		}
		return a.Flows.Apply(t.Context(), apptest.Admin, request)
	}
	if planned, err := apply(true, "flows: f1", ""); err != nil || planned[0].Problems != nil || planned[0].Review.Problems != nil {
		t.Fatalf("the dry run gave %+v, %v", planned, err)
	}
	for _, afters := range [][]string{{"flows: f1", ""}, {"", "flows: f0"}, {"flows: f1", ""}} {
		if _, err := apply(false, afters...); err != nil {
			t.Fatalf("%q: %v", afters, err)
		}
	}
	_, err := apply(false, "flows: f1", "flows: f0")
	refusalOf(t, err)
}

func latestRow(t testing.TB, a *app.App, slug string, status ledger.Status) history.Run {
	t.Helper()
	var page *history.RunPage
	apptest.Eventually(t, fmt.Sprintf("%s has a row that is %s", slug, status), func() bool {
		page, _ = a.History.ListRuns(t.Context(), apptest.Admin, history.RunQuery{Flow: slug})
		return page != nil && len(page.Runs) > 0 && page.Runs[0].Status == status
	})
	return apptest.Await(t, a, page.Runs[0].ID, status)
}

func runOf(t testing.TB, a *app.App, slug string) history.Run {
	t.Helper()
	run, err := a.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestADayWaitsIsMissedWithAnIncidentAndRecovers(t *testing.T) {
	clock := apptest.NewClock(t, "2027-01-04T09:00:00Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "a", follower(""))
	apptest.Publish(t, a, "b", follower(""))
	apptest.Publish(t, a, "load", follower("flows: [a, b], within: 1h"))
	trouble := func() string {
		page, err := a.History.ListFlows(t.Context(), apptest.Admin, history.FlowQuery{Search: "load"})
		if err != nil {
			t.Fatal(err)
		}
		return page.Flows[0].Trouble
	}

	first := runOf(t, a, "a")
	var chain history.Chain
	apptest.Eventually(t, "the day waits", func() bool {
		chain, _ = a.History.Chain(t.Context(), apptest.Viewer, "load")
		return len(chain.Waits) > 0
	})
	if wait := chain.Waits[0]; fmt.Sprint(wait.Lacking) != "[b]" || wait.Succeeded[0].ID != first.ID || wait.Until != a.Instant().Add(time.Hour) {
		t.Errorf("it waits as %+v", wait)
	}

	clock.Advance(2 * time.Hour)
	missed := latestRow(t, a, "load", ledger.Missed)
	if !strings.Contains(trouble(), "issed") {
		t.Errorf("the flow's trouble is %q", trouble())
	}

	second := runOf(t, a, "b")
	late := latestRow(t, a, "load", ledger.Succeeded)
	if len(late.After) != 2 || late.After[1].ID != second.ID || !strings.Contains(string(late.Records[0].Output), `"at":"2027-01-04T11:00:00`) {
		t.Errorf("it ran after %v, and gave %s", late.After, late.Records[0].Output)
	}
	if got := apptest.Await(t, a, missed.ID).Afterwards(); got != fmt.Sprint("Made good by #", late.ID) || trouble() != "" {
		t.Errorf("the miss says %q, and the trouble is %q", got, trouble())
	}
	if led := apptest.Await(t, a, second.ID).LedTo; len(led) != 1 || led[0].ID != late.ID {
		t.Errorf("its cause led to %v", led)
	}
}

func TestARunSaysWhomItIsQueuedBehind(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "slow", "name: Slow\nlock: db\nsteps: [{id: s, wait: {for: 1h}}]")
		apptest.Publish(t, a, "quick", "lock: {name: DB, limit: 2}\n"+follower(""))
		holder := apptest.Await(t, a, runOf(t, a, "slow").ID, ledger.Waiting)
		first := runOf(t, a, "quick")
		second := runOf(t, a, "quick")
		want := fmt.Sprintf("Queued behind run %d for the lock db", holder.ID)
		listed := latestRow(t, a, "quick", ledger.Queued)
		if first.QueueWords() != want || listed.QueueWords() != want || listed.AheadInLine != 1 {
			t.Errorf("they say %q and %q, with %d ahead", first.QueueWords(), listed.QueueWords(), listed.AheadInLine)
		}

		review, err := a.Flows.Review(t.Context(), apptest.Admin, "quick", listed.Document)
		if err != nil || !strings.Contains(review.Lock.Disagreement(), "2 here, but 1 in slow") {
			t.Errorf("the review has %+v, %v", review.Lock, err)
		}

		if _, err := a.Control.CancelRun(t.Context(), apptest.Admin, holder.ID); err != nil {
			t.Fatal(err)
		}
		apptest.Await(t, a, second.ID, ledger.Succeeded)
	})
}
