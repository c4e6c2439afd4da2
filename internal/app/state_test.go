package app_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/app/values"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/starter"
	httpstep "belfry/internal/step/http"
	notifystep "belfry/internal/step/notify"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func expectState(t *testing.T, a *app.App, slug, want string) {
	t.Helper()
	if got := sure(a.Values.State(t.Context(), apptest.Viewer, slug))(t).Shown(); string(got) != want {
		t.Errorf("the state is %s, want %s", got, want)
	}
}

func expectSuccess(t *testing.T, a *app.App, started history.Run, reason string) history.Run {
	t.Helper()
	run := apptest.Await(t, a, started.ID)
	if run.Status != ledger.Succeeded || !strings.Contains(run.Reason, reason) || reason == "" && run.Reason != "" {
		t.Errorf("run %d %s (%s), want a success (%s)", run.ID, run.Status, run.Reason, reason)
	}
	return run
}

func TestOnlyTheLatestLiveRunMovesTheState(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:30:00Z")
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx := t.Context()
		apptest.Publish(t, a, "f", `
name: F
triggers: [{id: t, rules: [{kind: years, months: [jan], days: [1]}]}]
steps: [{id: a, remember: {count: "{{ ($.state.count ?? 0) + 1 }}"}}]`)
		run := func(request control.RunRequest) history.Run {
			clock.Advance(time.Minute)
			return sure(a.Control.RunNow(ctx, apptest.Editor, "f", request))(t)
		}
		first := expectSuccess(t, a, run(control.RunRequest{}), "")
		expectSuccess(t, a, run(control.RunRequest{}), "")
		draft := expectSuccess(t, a, run(control.RunRequest{Draft: true}), "not kept: this is a run of a draft")
		if got := string(draft.Records[0].Output); got != `{"count":3}` {
			t.Errorf("the draft worked out %s", got)
		}
		expectSuccess(t, a, sure(a.Control.Rerun(ctx, apptest.Editor, first.ID))(t), "for a later time")
		expectSuccess(t, a, run(control.RunRequest{At: clock.Now().Add(-time.Hour)}), "for a later time")
		backfill := sure(a.Control.Backfill(ctx, apptest.Editor, "f", control.BackfillRequest{
			Trigger: "t", From: clock.Now().AddDate(0, -6, 0), To: clock.Now(), Include: control.OptionalGaps,
		}))(t)
		expectSuccess(t, a, history.Run{Row: history.Row{ID: backfill.ID}}, "for a later time")
		expectState(t, a, "f", `{"count":2}`)

		sure(0, a.Flows.DeleteFlow(ctx, apptest.Admin, "f"))(t)
		apptest.Save(t, a, "f", "name: Another")
		expectState(t, a, "f", `{}`)
	}, clock.Use)
}

func TestRunsUnderWayUndoNeitherEachOtherNorAnEdit(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:30:00Z")
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx := t.Context()
		apptest.Publish(t, a, "f", `{name: F, steps: [{id: a, remember: {count: "{{ ($.state.count ?? 0) + 1 }}"}}, {id: b, wait: {for: 1h}}]}`)
		begin := func() history.Run {
			clock.Advance(time.Minute)
			return apptest.Await(t, a, sure(a.Control.RunNow(ctx, apptest.Editor, "f", control.RunRequest{}))(t).ID, ledger.Waiting)
		}
		first := begin()
		second := begin()
		expectState(t, a, "f", `{}`)
		clock.Advance(59 * time.Minute)
		expectSuccess(t, a, first, "")
		clock.Advance(time.Minute)
		expectSuccess(t, a, second, fmt.Sprintf("run %d changed count after this run read it", first.ID))

		third := begin()
		sure(a.Values.ChangeState(ctx, apptest.Editor, "f", values.StateChange{Whole: true}))(t)
		clock.Advance(time.Hour)
		expectSuccess(t, a, third, "editor@example.com changed count")
		expectState(t, a, "f", `{}`)
	}, clock.Use)
}

func TestRunsBehindALockCountEachOnceOnAnyReplica(t *testing.T) {
	const runs = 30
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		start := func() *app.App { return apptest.New(t, func(c *app.Config) { c.DatabaseURL = options.URL }) }
		replicas := []*app.App{start()}
		if options.URL != "" {
			replicas = append(replicas, start())
		}
		a := replicas[0]
		sure(0, a.Values.SaveVariable(t.Context(), apptest.Editor, values.VariableChange{Name: "STEP", Value: json.RawMessage("2")}))(t)
		apptest.Publish(t, a, "f", `{name: F, lock: f, steps: [{id: a, remember: {count: "{{ ($.state.count ?? 0) + $.vars.STEP }}"}}]}`)
		started := make([]history.Run, runs)
		failures := make([]error, runs)
		var callers sync.WaitGroup
		for i := range started {
			callers.Go(func() {
				started[i], failures[i] = replicas[i%len(replicas)].Control.RunNow(t.Context(), apptest.Editor, "f", control.RunRequest{})
			})
		}
		callers.Wait()
		sure(0, errors.Join(failures...))(t)
		for _, run := range started {
			expectSuccess(t, a, run, "")
		}
		expectState(t, a, "f", `{"count":60}`)
	})
}

func TestAnEditorCannotSteerAnAdminsFlow(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx := t.Context()
		set := func(name string) error {
			return a.Values.SaveVariable(ctx, apptest.Editor, values.VariableChange{Name: name, Value: json.RawMessage(`"mine"`)})
		}
		sure(0, errors.Join(set("SHOP"), set("SHOP_NAME"), a.Settings.PutSecret(ctx, apptest.Admin, "KEY", "swordfish")))(t)
		apptest.Publish(t, a, "open", `{name: Open, steps: [{id: a, set: {x: "{{ $.vars.SHOP }} {{ $.vars.SHOP_NAME }}"}}]}`)
		apptest.Publish(t, a, "guarded", `{name: G, steps: [{id: a, set: {x: "{{ $.vars.SHOP }}/{{ $.secrets.KEY }}"}}]}`)
		apptest.Save(t, a, "guarded", `{name: G, steps: [{id: a, command: {run: ls, env: {A: "{{ $.vars.LATER ?? 1 }}"}}}]}`)
		_, editingState := a.Values.ChangeState(ctx, apptest.Editor, "guarded", values.StateChange{Whole: true})
		for what, err := range map[string]error{
			"a variable of its live version": set("SHOP"), "one that its draft may read": set("LATER"),
			"deleting one": a.Values.DeleteVariable(ctx, apptest.Editor, "SHOP"), "its state": editingState,
		} {
			if !errors.Is(err, refusal.ErrForbidden) {
				t.Errorf("%s: got %v", what, err)
			}
		}
		listed := sure(a.Values.Variables(ctx, apptest.Editor))(t)
		if got := fmt.Sprint(listed[0].UsedBy, listed[0].Barred != nil, listed[1].UsedBy, listed[1].Barred != nil); got != "[guarded open] true [open] false" {
			t.Errorf("got %s", got)
		}
	})
}

// publishStarter points a starter's requests at a server, and its messages at the channel ops.
func publishStarter(t *testing.T, a *app.App, key, url string) {
	doc := sure(starter.Load(key, "UTC"))(t)
	doc.Triggers = nil
	for i := range doc.Steps {
		switch spec := doc.Steps[i].Spec.(type) {
		case *httpstep.HTTP:
			spec.URL = url
		case *notifystep.Notify:
			spec.Channel = "ops"
		}
	}
	apptest.Publish(t, a, key, string(doc.YAML()))
}

func TestTheStartersThatRememberActOnlyOnWhatIsNew(t *testing.T) {
	var mu sync.Mutex
	var answer string
	var heard []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, request.Method+request.URL.RequestURI())
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	a := apptest.New(t)
	channel := settings.ChannelRequest{Name: "ops", Settings: notify.Channel{Kind: "webhook", URL: server.URL + "/ops"}}
	sure(0, a.Settings.SaveChannel(t.Context(), apptest.Admin, channel))(t)
	hearing := func(slug string, answers ...string) string {
		publishStarter(t, a, slug, server.URL)
		for _, next := range answers {
			mu.Lock()
			answer = next
			mu.Unlock()
			expectSuccess(t, a, sure(a.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{}))(t), "")
		}
		mu.Lock()
		defer mu.Unlock()
		all := slices.Clone(heard)
		heard = nil
		return strings.Join(all, " ")
	}
	const long = "9007199254740993"
	if got := hearing("cursor", `[]`, `[{"id": 1}, {"id": `+long+`}]`, `[]`, `[]`); got != "GET/?after=0 GET/?after=0 POST/ POST/ GET/?after="+long+" GET/?after="+long {
		t.Errorf("the sync asked %s", got)
	}
	if got := hearing("watcher", "a", "a", "b", "b"); got != "GET/ GET/ GET/ POST/ops GET/" {
		t.Errorf("the watcher asked %s", got)
	}
}

func TestAPlannedRunThatWasOnlyHeldUpCountsUnlessItGoesByItsTime(t *testing.T) {
	for values, want := range map[string]string{"": `{"count":2}`, `, day: "{{ $.planned.Year }}"`: `{"count":1,"day":"2027"}`} {
		clock := apptest.NewClock(t, "2027-03-01T08:30:00Z")
		a := apptest.New(t, clock.Use)
		apptest.Publish(t, a, "holder", `{name: H, lock: db, steps: [{id: a, wait: {for: 1h}}]}`)
		apptest.Publish(t, a, "export", `{name: E, lock: db, steps: [{id: a, set: {}}]}`)
		apptest.Publish(t, a, "f", `
name: F
triggers: [{id: t, after: {flows: [export]}}]
steps: [{id: a, remember: {count: "{{ ($.state.count ?? 0) + 1 }}"`+values+`}}]`)
		run := func(slug string) history.Run {
			clock.Advance(time.Minute)
			return sure(a.Control.RunNow(t.Context(), apptest.Editor, slug, control.RunRequest{}))(t)
		}
		apptest.Await(t, a, run("holder").ID, ledger.Waiting)
		run("export")
		byHand := expectSuccess(t, a, run("f"), "")
		clock.Advance(time.Hour)
		apptest.Await(t, a, byHand.ID+1, ledger.Succeeded)
		expectState(t, a, "f", want)
	}
}

func TestAReviewTellsOfStateThatWouldBeLostOrNeverFound(t *testing.T) {
	a := apptest.New(t)
	const counts = `steps: [{id: a, remember: {count: "{{ ($.state.count ?? 0) + $.state.step }}"}}]`
	apptest.Save(t, a, "seeded", "name: S")
	sure(a.Values.ChangeState(t.Context(), apptest.Editor, "seeded", values.StateChange{Values: map[string]json.RawMessage{"step": []byte("1")}}))(t)
	for _, c := range []struct{ slug, settings, want string }{
		{"new", `triggers: []`, "No step remembers $.state.step"},
		{"seeded", `triggers: [{id: t, rules: [{kind: days}]}]`, ""},
		{"seeded", `triggers: [{id: t, webhook: {}}]`, "two of them update $.state.count"},
		{"seeded", `triggers: [{id: t, webhook: {}, overlap: queue}]`, ""},
		{"seeded", `triggers: [{id: t, webhook: {}}], lock: count`, ""},
		{"seeded", `triggers: [{id: t, webhook: {}}], lock: {name: count, limit: 2}`, "Runs can overlap"},
	} {
		doc := sure(flow.Parse([]byte("{name: F, " + c.settings + ", " + counts + "}")))(t)
		review := sure(a.Flows.Review(t.Context(), apptest.Editor, c.slug, doc))(t)
		got := strings.Join(review.Notices, " ")
		if len(review.Problems) > 0 || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q and %v, want %q", c.settings, got, review.Problems, c.want)
		}
	}
}
