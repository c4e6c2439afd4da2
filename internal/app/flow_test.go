package app_test

import (
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
)

func settingFlow(rule string) string {
	return "name: Sync\ntriggers: [{id: t, rules: [" + rule + "]}]\nsteps: [{id: s, set: {at: '{{ $.fire.scheduledAt }}'}}]"
}

func mustFlow(t *testing.T, a *app.App, slug string) authoring.Flow {
	t.Helper()
	f, err := a.Flows.Flow(t.Context(), apptest.Viewer, slug)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestSavingNeverChangesWhatFires(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:00:00Z")
	apptest.Each(t, func(t *testing.T, a *app.App) {
		nextHour := func() int { return mustFlow(t, a, "sync").Triggers["t"].NextAt.Time().Hour() }
		if saved := apptest.Save(t, a, "sync", settingFlow(`{kind: days, time: "09:00"}`)); len(saved.Triggers) > 0 {
			t.Fatalf("a draft has live triggers: %+v", saved.Triggers)
		}
		apptest.Publish(t, a, "sync", settingFlow(`{kind: days, time: "09:00"}`))
		if saved := apptest.Save(t, a, "sync", settingFlow(`{kind: days, time: "11:00"}`)); !saved.Differs || nextHour() != 9 {
			t.Fatalf("after a save: differs %v, next hour %d", saved.Differs, nextHour())
		}
		for range 2 {
			if live := apptest.Publish(t, a, "sync", settingFlow(`{kind: days, time: "11:00"}`)); live.Number != 2 || nextHour() != 11 {
				t.Fatalf("after publishing: version %d, next hour %d", live.Number, nextHour())
			}
		}
		if _, err := a.Flows.Activate(t.Context(), apptest.Editor, "sync", 1); err != nil || nextHour() != 9 || !mustFlow(t, a, "sync").Differs {
			t.Fatalf("after going back: %v, next hour %d", err, nextHour())
		}
		if live := apptest.Publish(t, a, "sync", settingFlow(`{kind: days, time: "12:00"}`)); live.Number != 3 {
			t.Fatalf("the next version is %d", live.Number)
		}
	}, clock.Use)
}

func TestOfSavesFromOneRevisionOnlyOneWins(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		for _, revision := range []int64{authoring.NewFlow, 1} {
			var won atomic.Int32
			var saves sync.WaitGroup
			for i := range 6 {
				saves.Go(func() {
					document := flow.Document{Name: strings.Repeat("x", 10*int(revision)+i+1)}
					if _, err := a.Flows.SaveDraft(t.Context(), apptest.Editor, "sync", document, revision); err == nil {
						won.Add(1)
					} else if !errors.Is(err, refusal.ErrConflict) {
						t.Error(err)
					}
				})
			}
			if saves.Wait(); won.Load() != 1 {
				t.Errorf("%d saves from revision %d went through", won.Load(), revision)
			}
		}
	})
}

func TestPublishingRefusesErrorsAndRulesFasterThanTheMinimum(t *testing.T) {
	a := apptest.New(t, func(c *app.Config) { c.MinInterval = time.Minute })
	for _, rule := range []string{`{kind: cron, expr: "0 0 30 2 *"}`, "{kind: seconds, every: 30}"} {
		apptest.Save(t, a, "sync", settingFlow(rule))
		_, err := a.Flows.Publish(t.Context(), apptest.Editor, "sync", "", authoring.AnyRevision)
		if problems, _ := errors.AsType[problem.List](err); problems.At("triggers[0].rules[0]") == "" || mustFlow(t, a, "sync").Live != nil {
			t.Errorf("%s: %v", rule, err)
		}
	}
}

func TestOnlyAnAdminChangesAFlowWithACommand(t *testing.T) {
	a, ctx, editor := apptest.New(t), t.Context(), apptest.Editor
	const withCommand = "name: Backup\nsteps: [{id: s, command: {run: 'exit 1'}}]"
	first := apptest.Publish(t, a, "backup", withCommand)
	run, err := a.Control.RunNow(ctx, editor, "backup", control.RunRequest{})
	if err != nil {
		t.Fatalf("an editor may run what is live: %v", err)
	}
	apptest.Await(t, a, run.ID)
	refused := func(what string, _ any, err error) {
		t.Helper()
		if !errors.Is(err, refusal.ErrForbidden) {
			t.Errorf("%s: %v", what, err)
		}
	}
	saved, err := a.Flows.SaveDraft(ctx, editor, "backup", flow.Document{Name: "Harmless"}, authoring.AnyRevision)
	refused("removing the command", saved, err)
	saved, err = a.Flows.SaveDraft(ctx, editor, "other", first.Flow, authoring.AnyRevision)
	refused("adding one", saved, err)
	draftRun, err := a.Control.RunNow(ctx, editor, "backup", control.RunRequest{Draft: true})
	refused("running the draft", draftRun, err)
	refused("a trial", nil, a.Flows.SetTrial(ctx, editor, "backup", true))
	refused("deleting", nil, a.Flows.DeleteFlow(ctx, editor, "backup"))

	apptest.Publish(t, a, "backup", settingFlow("{kind: days}"))
	live, err := a.Flows.Activate(ctx, editor, "backup", 1)
	refused("going back to it", live, err)
	again, err := a.Control.Rerun(ctx, editor, run.ID)
	refused("repeating a withdrawn command", again, err)
	again, err = a.Control.ResumeRun(ctx, editor, run.ID)
	refused("resuming one", again, err)
}

func TestADeletedFlowsSlugStartsAfresh(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		apptest.Publish(t, a, "sync", "name: Slow\nsteps: [{id: s, wait: {for: 1h}}]")
		run, _ := a.Control.RunNow(t.Context(), apptest.Editor, "sync", control.RunRequest{})
		apptest.Await(t, a, run.ID, ledger.Waiting)
		if err := a.Flows.DeleteFlow(t.Context(), apptest.Editor, "sync"); err != nil {
			t.Fatal(err)
		}
		if run = apptest.Await(t, a, run.ID); run.Status != ledger.Canceled || run.Records[0].Status != "canceled" {
			t.Errorf("its run is %s, with %+v", run.Status, run.Records)
		}
		if live := apptest.Publish(t, a, "sync", settingFlow("{kind: days}")); live.Number != 1 {
			t.Errorf("the new flow begins at version %d", live.Number)
		}
	})
}

func TestATrialFiresTheDraftUntilItIsLeftAlone(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:00:30Z")
	a := apptest.New(t, clock.Use)
	draft := settingFlow("{kind: minutes, every: 10}")
	apptest.Save(t, a, "sync", draft)
	if err := a.Flows.SetTrial(t.Context(), apptest.Editor, "sync", true); err != nil {
		t.Fatal(err)
	}
	clock.Advance(10 * time.Minute)
	if run := apptest.Await(t, a, 1); run.Source != ledger.Trial || run.Version != 0 || run.Status != ledger.Succeeded {
		t.Fatalf("the trial's run is %+v", run.Row)
	}
	// Nothing is planned while it sleeps, so the next row is the first time after the save that wakes it.
	clock.Advance(55 * time.Minute)
	apptest.Save(t, a, "sync", draft)
	clock.Advance(5 * time.Minute)
	if run := apptest.Await(t, a, 2); run.PlannedAt.Time().Format("15:04") != "09:10" || run.Status != ledger.Succeeded {
		t.Fatalf("after waking: %+v", run.Row)
	}
	if f := mustFlow(t, a, "sync"); len(f.Triggers) > 0 {
		t.Errorf("the trial touched live state: %+v", f.Triggers)
	}
}

func TestADataFolderHasOneServerAndOneReader(t *testing.T) {
	dir := t.TempDir()
	if err := os.Chmod(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	apptest.New(t, func(c *app.Config) { c.DataDir = dir })
	if _, err := app.Start(t.Context(), app.Config{DataDir: dir}); err == nil || !strings.Contains(err.Error(), "another Belfry server") {
		t.Errorf("a second server: %v", err)
	}
	files, _ := os.ReadDir(dir)
	paths := []string{dir}
	for _, file := range files {
		paths = append(paths, dir+"/"+file.Name())
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is open to others: %v, %v", path, info.Mode(), err)
		}
	}
}
