package app_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/app/refusal"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const harmless = "{name: Job, steps: [{id: s, set: {}}]}"

func wantForbidden(t *testing.T, action string, err error) {
	t.Helper()
	if !errors.Is(err, refusal.ErrForbidden) {
		t.Errorf("%s: got %v, want a refusal", action, err)
	}
}

func TestAWithdrawnCommandIsForAdminsWhateverItsRowSays(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		a := apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL = options.Dir, options.URL })
		apptest.Publish(t, a, "job", "{name: Job, steps: [{id: s, command: {run: 'true'}}]}")
		withdrawn := sure(a.Flows.Flow(t.Context(), apptest.Admin, "job"))(t)
		apptest.Publish(t, a, "job", harmless)
		now := ledger.At(a.Now())
		unflagged := &store.Run{
			FlowID: withdrawn.ID, VersionID: withdrawn.LiveVersionID, Source: ledger.Manual, Status: ledger.Failed, Count: 1,
			PlannedAt: now, LastPlannedAt: now, ScheduledAt: now, StartedAt: now, FinishedAt: now,
		}
		sure(0, storetest.Open(t, options).WriteAsEngine(t.Context(), func(tx *store.EngineTx) error {
			unflagged.ID = sure(tx.NewRunIDs(1))(t)[0]
			_, err := tx.AddRuns([]*store.Run{unflagged})
			return err
		}))(t)

		_, err := a.Control.Rerun(t.Context(), apptest.Editor, unflagged.ID)
		wantForbidden(t, "rerun", err)
		_, err = a.Control.ResumeRun(t.Context(), apptest.Editor, unflagged.ID)
		wantForbidden(t, "resume", err)
		sure(a.Control.Rerun(t.Context(), apptest.Admin, unflagged.ID))(t)
	})
}

func setSecret(t *testing.T, a *app.App, name, value string, editors bool) {
	t.Helper()
	sure(0, a.Settings.SaveSecret(t.Context(), apptest.Admin, settings.SecretChange{Name: name, Value: &value, Editors: &editors}))(t)
}

// showing is a flow whose output is the value of an expression.
func showing(t *testing.T, expression string) flow.Document {
	t.Helper()
	return sure(flow.Parse([]byte("name: Job\nsteps:\n- id: s\n  set:\n    shown: |-\n      {{ " + expression + " }}")))(t)
}

func publishAs(t *testing.T, a *app.App, who auth.Actor, slug string, document flow.Document) error {
	t.Helper()
	_, err := a.Flows.Apply(t.Context(), who, authoring.ApplyRequest{Files: []authoring.FlowFile{{Slug: slug, Document: document}}, Publish: true})
	return err
}

func TestNoExpressionOfAnEditorReachesAClosedSecret(t *testing.T) {
	a := apptest.New(t)
	setSecret(t, a, "BANK", "zq7", false)
	setSecret(t, a, "OPEN", "BANK", true)
	for _, named := range []string{
		`$.secrets.BANK`, `$["secrets"]["BANK"]`, `$?.secrets?.BANK ?? ""`, `($.secrets).BANK`, `$.secrets["\x42ANK"]`,
		`let bank = $.secrets.BANK; bank`, `map([1], $.secrets.BANK)`, `false ? $.secrets.BANK : ""`,
	} {
		_, err := a.Flows.SaveDraft(t.Context(), apptest.Editor, "job", showing(t, named), authoring.AnyRevision)
		wantForbidden(t, named, err)
	}
	// Each of these is either refused, or runs without the secret.
	for _, roundabout := range []string{
		`$.secrets[$.secrets.OPEN]`, `$.secrets["BA" + "NK"]`, `$.secrets`, `get($.secrets, "BANK")`, `values($.secrets)`, `$`, `$env`, `$secrets`,
		`$env["$secrets"]`, `let all = $; all.secrets`, `let all = $.secrets; all.BANK`, `$["sec" + "rets"]`, `get($, "secrets")`, `map([$], .secrets)`,
	} {
		document := showing(t, `let open = $.secrets.OPEN; let got = (`+roundabout+`); join(split(toJSON(got), ""), " ")`)
		if publishAs(t, a, apptest.Editor, "job", document) != nil {
			continue
		}
		if record := runToEnd(t, a, "job").Records[0]; strings.Contains(string(record.Output)+record.Error, "z q 7") {
			t.Errorf("%s gave %s", roundabout, record.Output)
		}
	}
	sure(0, publishAs(t, a, apptest.Editor, "job", showing(t, `join(split($.secrets.OPEN, ""), " ")`)))(t)
	if got := string(runToEnd(t, a, "job").Records[0].Output); got != `{"shown":"B A N K"}` {
		t.Errorf("an open secret gave %s", got)
	}
}

func TestAFlowWithAClosedSecretIsForAdminsToChange(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		ctx, editor := t.Context(), apptest.Editor
		setSecret(t, a, "BANK", "zq7", false)
		sure(0, publishAs(t, a, apptest.Admin, "job", showing(t, "$.secrets.BANK")))(t)
		old := runToEnd(t, a, "job")
		if old.Status != ledger.Succeeded {
			t.Fatalf("an editor's run of the live version: %s", old.Reason)
		}
		sure(a.Control.Rerun(ctx, editor, old.ID))(t)

		wantForbidden(t, "apply", publishAs(t, a, editor, "job", showing(t, "1")))
		wantForbidden(t, "trial", a.Flows.SetTrial(ctx, editor, "job", true))
		wantForbidden(t, "delete", a.Flows.DeleteFlow(ctx, editor, "job"))
		_, err := a.Control.RunNow(ctx, editor, "job", control.RunRequest{Draft: true})
		wantForbidden(t, "run the draft", err)
		apptest.Save(t, a, "job", harmless)
		_, err = a.Flows.Publish(ctx, editor, "job", "", authoring.AnyRevision)
		wantForbidden(t, "publish over it", err)

		apptest.Publish(t, a, "job", harmless)
		_, err = a.Flows.Activate(ctx, editor, "job", 1)
		wantForbidden(t, "activate", err)
		_, err = a.Control.Rerun(ctx, editor, old.ID)
		wantForbidden(t, "rerun", err)

		sure(0, a.Settings.SaveSecret(ctx, apptest.Admin, settings.SecretChange{Name: "BANK", Editors: new(true)}))(t)
		sure(0, a.Settings.PutSecret(ctx, apptest.Admin, "BANK", "replaced, and still open"))(t)
		sure(a.Flows.Activate(ctx, editor, "job", 1))(t)
	})
}

func TestAnEditorsVersionNeverGetsAValueThatEditorsNeverHad(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		runs := func(when string, want ledger.Status) {
			t.Helper()
			run := runToEnd(t, a, "job")
			waiting := sure(a.Flows.Unapproved(t.Context(), apptest.Admin))(t)
			withheld := strings.Contains(run.Reason, "BANK is not open to editors")
			if run.Status != want || withheld != (want == ledger.Failed) || withheld != (len(waiting) == 1) {
				t.Fatalf("%s: %s (%s), with %v to approve", when, run.Status, run.Reason, waiting)
			}
		}
		sure(0, publishAs(t, a, apptest.Editor, "job", showing(t, `$.secrets.BANK ?? ""`)))(t)
		runs("before there is a secret", ledger.Succeeded)
		setSecret(t, a, "BANK", "first", false)
		runs("made afterwards", ledger.Failed)
		setSecret(t, a, "BANK", "first", true)
		runs("opened", ledger.Succeeded)
		setSecret(t, a, "BANK", "first", false)
		runs("closed", ledger.Succeeded)
		setSecret(t, a, "BANK", "second", false)
		runs("closed and replaced", ledger.Failed)
		setSecret(t, a, "BANK", "second", true)
		sure(0, a.Settings.DeleteSecret(t.Context(), apptest.Admin, "BANK"))(t)
		setSecret(t, a, "BANK", "third", false)
		runs("deleted and made again", ledger.Failed)
		wantForbidden(t, "approve", a.Flows.Approve(t.Context(), apptest.Editor, "job", 1))
		sure(0, a.Flows.Approve(t.Context(), apptest.Admin, "job", 1))(t)
		runs("approved", ledger.Succeeded)
	})
}

func TestAnAdminsRunDoesNotVouchForAnEditorsTrial(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:00:30Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "job", harmless)
	draft := sure(flow.Parse([]byte(`{name: Job, triggers: [{id: t, rules: [{kind: minutes}]}], steps: [{id: s, set: {x: "{{ $.secrets.BANK ?? 0 }}"}}]}`)))(t)
	sure(a.Flows.SaveDraft(t.Context(), apptest.Editor, "job", draft, authoring.AnyRevision))(t)
	sure(0, a.Flows.SetTrial(t.Context(), apptest.Editor, "job", true))(t)
	setSecret(t, a, "BANK", "zq7", false)
	apptest.Await(t, a, sure(a.Control.RunNow(t.Context(), apptest.Admin, "job", control.RunRequest{}))(t).ID)
	clock.Advance(30 * time.Second)
	if trial := settledRuns(t, a, "job", 2)[0]; trial.Status != ledger.Failed {
		t.Errorf("the trial's run is %s", trial.Status)
	}
	tried := sure(a.Control.RunNow(t.Context(), apptest.Admin, "job", control.RunRequest{Draft: true}))(t)
	if run := apptest.Await(t, a, tried.ID); run.Status != ledger.Succeeded {
		t.Errorf("the admin's own run of the draft: %s", run.Reason)
	}
}
