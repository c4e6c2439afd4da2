package app_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/account"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/problem"
)

const refundFlow = `
name: Refund
operators: true
inputs:
  - {name: customer, required: true}
  - {name: region, type: choice, choices: [eu, us], default: eu}
triggers: [{id: nightly, rules: [{kind: days, time: "02:00"}], inputs: {customer: all}}]
steps: [{id: note, set: {saw: "{{ $.inputs.customer }} in {{ $.inputs.region }}"}}]
`

func refundFor(customer string) control.RunRequest {
	return control.RunRequest{Inputs: flow.InputValues{"customer": customer}}
}

// wantSeen waits for a run of refundFlow, and checks what its step read.
func wantSeen(t *testing.T, a *app.App, want string) func(history.Run, error) history.Run {
	return func(run history.Run, err error) history.Run {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		run = apptest.Await(t, a, run.ID)
		if len(run.Records) != 1 || string(run.Records[0].Output) != `{"saw":"`+want+`"}` {
			t.Fatalf("run %d is %s (%s) with %+v; want it to see %q", run.ID, run.Status, run.Reason, run.Records, want)
		}
		return run
	}
}

func TestARunSeesItsOwnInputsAsData(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx, admin := t.Context(), apptest.Admin
		apptest.Publish(t, a, "refund", refundFlow)
		first := wantSeen(t, a, "{{ $.run.id }} in eu")(a.Control.RunNow(ctx, admin, "refund", refundFor("{{ $.run.id }}")))
		wantSeen(t, a, "all in eu")(a.Control.RunNow(ctx, admin, "refund", control.RunRequest{Trigger: "nightly"}))

		_, err := a.Control.RunNow(ctx, admin, "refund", control.RunRequest{})
		if problems, _ := errors.AsType[problem.List](err); problems.At("inputs.customer") == "" {
			t.Errorf("a forgotten value was not asked for: %v", err)
		}
		apptest.Publish(t, a, "refund", strings.NewReplacer("customer", "client", "default: eu", "default: us").Replace(refundFlow))
		wantSeen(t, a, "{{ $.run.id }} in eu")(a.Control.Rerun(ctx, admin, first.ID))
	})
}

func TestScheduledRunsAndBackfillsHaveTheTriggersValues(t *testing.T) {
	clock := apptest.NewClock(t, "2030-01-10T01:59:59Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "refund", refundFlow)
	clock.Advance(time.Second)
	if fired := wantSeen(t, a, "all in eu")(apptest.Await(t, a, 1), nil); fired.InputValues()["customer"] != "all" {
		t.Errorf("the run shows %v", fired.InputValues())
	}
	day := clock.Now().AddDate(0, 0, -2)
	request := control.BackfillRequest{From: day, To: day, Include: control.OptionalGaps, Inputs: flow.InputValues{"region": "us"}}
	backfill, err := a.Control.Backfill(t.Context(), apptest.Admin, "refund", request)
	wantSeen(t, a, "all in us")(history.Run{Row: history.Row{ID: backfill.ID}}, err)
}

func TestConcurrentRepeatsOfAKeyStartOneAuditedRun(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx, admin := t.Context(), apptest.Admin
		apptest.Publish(t, a, "refund", refundFlow)
		const keys, repeats = 8, 4
		var ids [keys][repeats]int64
		var callers sync.WaitGroup
		for i := range keys * repeats {
			callers.Go(func() {
				request := refundFor(fmt.Sprint(i % keys))
				request.Key = fmt.Sprint("key ", i%keys)
				run, err := a.Control.RunNow(ctx, admin, "refund", request)
				if err != nil {
					t.Error(err)
				}
				ids[i%keys][i/keys] = run.ID
			})
		}
		callers.Wait()
		for key, got := range ids {
			if got != [repeats]int64{got[0], got[0], got[0], got[0]} {
				t.Errorf("key %d started the runs %v", key, got)
			}
			wantSeen(t, a, fmt.Sprint(key, " in eu"))(a.History.Run(ctx, admin, got[0]))
		}
		entries, _, err := a.Accounts.AuditLog(ctx, admin, account.AuditFilter{Subject: "refund", Limit: 100})
		if created := 2; err != nil || len(entries) != created+keys || entries[0].Action != "ran flow" || entries[0].Actor != admin.Name {
			t.Errorf("the audit log has %d entries: %v", len(entries), err)
		}

		// The repeat is the same request, although the live version would refuse it.
		apptest.Publish(t, a, "refund", "name: Refund\nsteps: [{id: other, set: {a: b}}]")
		repeat := refundFor("0")
		repeat.Key = "key 0"
		if run, err := a.Control.RunNow(ctx, admin, "refund", repeat); err != nil || run.ID != ids[0][0] {
			t.Errorf("after a publish, the repeat gives run %d, %v", run.ID, err)
		}
		repeat.Key = "key 1"
		if _, err := a.Control.RunNow(ctx, admin, "refund", repeat); err == nil || !strings.Contains(err.Error(), "other values") {
			t.Errorf("another customer under a used key gives %v", err)
		}
	})
}

func TestAKeyAnswersOnlyTheRequestThatItWasSentWith(t *testing.T) {
	a := apptest.New(t)
	apptest.Publish(t, a, "refund", refundFlow)
	requests := []control.RunRequest{
		refundFor("a"), refundFor("b"), {Trigger: "nightly"},
		{Trigger: "nightly", Draft: true}, {Trigger: "nightly", At: a.Now().Add(-time.Hour)}, {Trigger: "nightly", At: a.Now().Add(-2 * time.Hour)},
	}
	for i, request := range requests {
		request.Key = fmt.Sprint(i)
		first, err := a.Control.RunNow(t.Context(), apptest.Admin, "refund", request)
		if err != nil {
			t.Fatal(err)
		}
		for j, second := range requests {
			second.Key = request.Key
			run, err := a.Control.RunNow(t.Context(), apptest.Admin, "refund", second)
			if answered := err == nil && run.ID == first.ID; answered != (i == j) {
				t.Errorf("request %d with the key of request %d gives run %d, %v", j, i, run.ID, err)
			}
		}
	}
}

func TestARunForOtherInputsDoesNotEndItsTriggersTrouble(t *testing.T) {
	clock := apptest.NewClock(t, "2030-01-10T01:59:59Z")
	a := apptest.New(t, clock.Use)
	const failsForAll = `
name: Statement
inputs: [{name: customer, required: true}]
triggers: [{id: nightly, rules: [{kind: days, time: "02:00"}], inputs: {customer: all}}]
steps: [{id: send, condition: {cases: [{if: "$.inputs.customer in ['all', 'bad']", next: [RESOLVE_ERROR]}]}}]
`
	runFor := func(customer string, wantTroubled int) {
		t.Helper()
		clock.Advance(time.Millisecond)
		run, err := a.Control.RunNow(t.Context(), apptest.Admin, "statement", refundFor(customer))
		if err != nil {
			t.Fatal(err)
		}
		apptest.Await(t, a, run.ID)
		troubled := sure(a.History.ListFlows(t.Context(), apptest.Admin, history.FlowQuery{State: "trouble"}))(t)
		if len(troubled.Flows) != wantTroubled {
			t.Fatalf("after run %d, for %s, %d flows are in trouble", run.ID, customer, len(troubled.Flows))
		}
	}
	apptest.Publish(t, a, "statement", failsForAll)
	runFor("bad", 1)
	runFor("42", 0)
	clock.Advance(time.Second)
	apptest.Await(t, a, 3)
	runFor("42", 1)
	runFor("bad", 1)
	runFor("42", 1)
	apptest.Await(t, a, sure(a.Control.Rerun(t.Context(), apptest.Admin, 4))(t).ID)
	runFor("42", 1)
	apptest.Publish(t, a, "statement", strings.Replace(failsForAll, "'all', ", "", 1))
	runFor("all", 0)
}

func TestLargeInputsReachTheStepsWhole(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "refund", strings.Replace(refundFlow, "$.inputs.customer", "len($.inputs.customer)", 1))
		large := refundFor(strings.Repeat("x", 200_000))
		first := wantSeen(t, a, "200000 in eu")(a.Control.RunNow(t.Context(), apptest.Admin, "refund", large))
		wantSeen(t, a, "200000 in eu")(a.Control.Rerun(t.Context(), apptest.Admin, first.ID))
	})
}

func TestNoRunOutlivesTheDeletionOfItsFlow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "slow", "name: Slow\nsteps: [{id: nap, wait: {for: 1h}}]")
		started := make(chan int64)
		var callers sync.WaitGroup
		for range 8 {
			callers.Go(func() {
				for range 50 {
					run, err := a.Control.RunNow(t.Context(), apptest.Admin, "slow", control.RunRequest{})
					if err != nil {
						return
					}
					started <- run.ID
				}
			})
		}
		ids := []int64{<-started}
		callers.Go(func() {
			if err := a.Flows.DeleteFlow(t.Context(), apptest.Admin, "slow"); err != nil {
				t.Error(err)
			}
		})
		go func() {
			callers.Wait()
			close(started)
		}()
		for id := range started {
			ids = append(ids, id)
		}
		for _, id := range ids {
			apptest.Await(t, a, id)
		}
	})
}

func TestAnOperatorRunsOnlyWhatTheLiveVersionAllows(t *testing.T) {
	a := apptest.New(t)
	ctx, operator := t.Context(), apptest.Operator
	refused := func(what string) func(any, error) {
		return func(_ any, err error) {
			t.Helper()
			if !errors.Is(err, refusal.ErrForbidden) {
				t.Errorf("%s: %v", what, err)
			}
		}
	}
	closed := strings.Replace(refundFlow, "operators: true", "", 1)
	apptest.Publish(t, a, "refund", closed)
	apptest.Save(t, a, "refund", refundFlow)
	refused("a run that only the draft allows")(a.Control.RunNow(ctx, operator, "refund", refundFor("c")))

	apptest.Publish(t, a, "refund", refundFlow)
	own := wantSeen(t, a, "c in eu")(a.Control.RunNow(ctx, operator, "refund", refundFor("c")))
	wantSeen(t, a, "c in eu")(a.Control.Rerun(ctx, operator, own.ID))
	ofDraft := refundFor("d")
	ofDraft.Draft = true
	refused("a run of the draft")(a.Control.RunNow(ctx, operator, "refund", ofDraft))
	tried := wantSeen(t, a, "d in eu")(a.Control.RunNow(ctx, apptest.Editor, "refund", ofDraft))
	refused("canceling a run of the draft")(a.Control.CancelRun(ctx, operator, tried.ID))
	refused("a backfill")(a.Control.Backfill(ctx, operator, "refund", control.BackfillRequest{}))
	refused("a pause")(nil, a.Control.Pause(ctx, operator, "refund", "", control.PauseRequest{}))
	refused("pausing everything")(nil, a.Control.PauseAll(ctx, operator, control.PauseRequest{}))

	if _, err := a.Flows.Activate(ctx, apptest.Admin, "refund", 1); err != nil {
		t.Fatal(err)
	}
	refused("a run after going back to a closed version")(a.Control.RunNow(ctx, operator, "refund", refundFor("c")))
	refused("a rerun then")(a.Control.Rerun(ctx, operator, own.ID))
}
