package app_test

import (
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/backup"
	"belfry/internal/calendar"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// Each release that changes what is stored adds a fixture, and none is ever removed:
//
//	go test ./internal/app -run Fixture -make-fixture NAME
var makeFixture = flag.String("make-fixture", "", "store this version's data as testdata/NAME.belfry.zip")

const (
	fixtureKey      = "the key of the stored fixtures"
	fixturePassword = "the password of the stored fixtures"
	fixtureStart    = "2027-03-01T08:30:00Z"
	fixtureLength   = 3*time.Hour + 30*time.Minute

	fixtureFortnight = `name: Fortnightly report
alerts: []
triggers: [{id: t, timezone: Europe/Berlin, calendar: office, non_business_day: next, rules: [{kind: weeks, every: 2, weekdays: [mon], time: "13:00"}]}]
steps: [{id: a, condition: {cases: [{if: "$.secrets.TOKEN == 'swordfish'", next: [RESOLVE_SUCCESS]}], else: [RESOLVE_ERROR]}}]`
	fixtureHourly  = "name: Überblick\ntags: [shop]\nkeep: 365d\nalerts: []\ntriggers: [{id: t, rules: [{kind: hours}]}]\nsteps: [{id: a, set: {version: 1}}]"
	fixtureFailing = "name: Failing\nalerts: [{when: failed, after: '3', channel: ops}]\nsteps: [{id: a, set: {x: 1}, next: [RESOLVE_ERROR]}]"
	fixtureWaiting = "name: Waiting\nalerts: []\nsteps: [{id: a, set: {x: 41}, next: [b]}, {id: b, wait: {for: 2d}, next: [c]}, {id: c, set: {y: '{{ $.steps.a.x + 1 }}'}}]"
)

// sure returns a function that ends the test on an error, so that a step of a story takes one line.
func sure[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func settledRuns(t *testing.T, a *app.App, slug string, rows int) (runs []history.ListedRun) {
	t.Helper()
	apptest.Eventually(t, slug+" has its rows", func() bool {
		runs = sure(a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Flow: slug}))(t).Runs
		return len(runs) >= rows && runs[0].Finished()
	})
	return runs
}

func writeFixture(t *testing.T, path string) {
	ctx, dir, clock, admin := t.Context(), t.TempDir(), apptest.NewClock(t, fixtureStart), apptest.Admin
	a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.SecretKey, c.Name = dir, fixtureKey, "fixture" })
	receiver := httptest.NewServer(http.NotFoundHandler())
	defer receiver.Close()
	sure(a.Accounts.Join(ctx, strings.TrimPrefix(sure(a.Accounts.SetUpPath(ctx))(t), account.JoinPath), admin.Name, fixturePassword))(t)
	sure(a.Accounts.CreateToken(ctx, access.CommandLine, account.TokenRequest{Name: "monitor", Role: "viewer"}))(t)
	sure(a.Calendars.SaveCalendar(ctx, admin, "office", calendar.Definition{Dates: []calendar.Entry{{From: "2027-03-15", Name: "Stocktaking"}}}, ""))(t)
	sure(0, errors.Join(a.Settings.PutSecret(ctx, admin, "TOKEN", "swordfish"),
		a.Settings.SaveChannel(ctx, admin, settings.ChannelRequest{Name: "ops", Settings: notify.Channel{Kind: "webhook", URL: receiver.URL}})))(t)
	for _, f := range [][2]string{{"fortnight", fixtureFortnight}, {"hourly", fixtureHourly}, {"failing", fixtureFailing}, {"waiting", fixtureWaiting}} {
		apptest.Publish(t, a, f[0], f[1])
	}
	apptest.Publish(t, a, "hourly", strings.Replace(fixtureHourly, "version: 1", "version: 2", 1))
	apptest.Save(t, a, "hourly", strings.Replace(fixtureHourly, "version: 1", "version: 3", 1))
	runByHand(t, a, "failing")
	apptest.Await(t, a, sure(a.Control.RunNow(ctx, admin, "waiting", control.RunRequest{}))(t).ID, ledger.Waiting)
	clock.Advance(fixtureLength)
	settledRuns(t, a, "hourly", 2)
	settledRuns(t, a, "fortnight", 1)
	apptest.Eventually(t, "outcomes are rolled up", func() bool {
		return len(sure(a.History.ListFlows(ctx, admin, history.FlowQuery{State: "trouble"}))(t).Flows) == 1
	})
	sure(0, a.Control.Pause(ctx, admin, "hourly", "", control.PauseRequest{Note: "For the audit"}))(t)
	sure(backup.Write(ctx, path, store.Options{Dir: dir, Now: clock.Now}, false))(t)
}

func TestEveryFixtureOpensWhole(t *testing.T) {
	if *makeFixture != "" {
		writeFixture(t, filepath.Join("testdata", *makeFixture+".belfry.zip"))
	}
	paths, _ := filepath.Glob("testdata/*.belfry.zip")
	if len(paths) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				checkNoRowIsLost(t, sure(backup.Restore(t.Context(), path, options))(t), options)
				clock := apptest.NewClock(t, fixtureStart)
				clock.Advance(fixtureLength)
				a := apptest.New(t, clock.Use, func(c *app.Config) { c.DataDir, c.DatabaseURL, c.SecretKey = options.Dir, options.URL, fixtureKey })
				checkFixtureReads(t, a)
				checkFixtureGoesOn(t, a, clock)
			})
		})
	}
}

func checkNoRowIsLost(t *testing.T, stored *backup.Manifest, options store.Options) {
	opened := sure(backup.Write(t.Context(), filepath.Join(t.TempDir(), "opened.zip"), options, false))(t)
	for _, table := range stored.Tables {
		if got := opened.Rows(table.Name); got < table.Rows {
			t.Errorf("%s has %d of its %d rows", table.Name, got, table.Rows)
		}
	}
}

func checkFixtureReads(t *testing.T, a *app.App) {
	ctx, admin := t.Context(), apptest.Admin
	sure(a.Accounts.SignIn(ctx, account.Credentials{Email: admin.Name, Password: fixturePassword}))(t)
	hourly, runs := sure(a.Flows.Flow(ctx, admin, "hourly"))(t), settledRuns(t, a, "hourly", 2)
	figures := &sure(a.History.Activity(ctx, admin, history.RunQuery{Range: "24h"}))(t).Total
	for fact, holds := range map[string]bool{
		"everything is paused":     sure(a.GlobalPause(ctx))(t).Until == ledger.Forever,
		"a flow keeps its state":   hourly.LiveNumber == 2 && hourly.Differs && hourly.Pause.Note == "For the audit" && hourly.Draft.Keep == "365d",
		"missed times are counted": runs[1].Status == ledger.Missed && runs[1].Count == 3,
		"a run keeps its steps":    string(sure(a.History.Run(ctx, admin, runs[0].ID))(t).Records[0].Output) == `{"version":2}`,
		"the figures stand":        figures.Count(ledger.Succeeded) == 2 && figures.Count(ledger.Missed) == 3 && figures.Count(ledger.Failed) == 1,
		"search finds flows":       len(sure(a.History.ListFlows(ctx, admin, history.FlowQuery{Search: "über", Tag: "shop"}))(t).Flows) == 1,
		"trouble comes first":      sure(a.History.ListFlows(ctx, admin, history.FlowQuery{TroubleFirst: true}))(t).Flows[0].Troubled,
		"a channel can be read":    sure(a.Settings.Channels(ctx, admin))(t)[0].Settings.Kind == "webhook",
		"a token is there":         len(sure(a.Accounts.Tokens(ctx, admin))(t)) == 1,
	} {
		if !holds {
			t.Errorf("it is not so that %s", fact)
		}
	}
}

// checkFixtureGoesOn needs the stored anchor, calendar, secret and step outputs.
func checkFixtureGoesOn(t *testing.T, a *app.App, clock *apptest.Clock) {
	sure(0, a.Control.ResumeAll(t.Context(), apptest.Admin))(t)
	clock.Advance(15 * 24 * time.Hour)
	if runs := settledRuns(t, a, "fortnight", 2); len(runs) != 2 || runs[0].Status != ledger.Succeeded || runs[0].PlannedAt != ledger.At(clock.Now()) {
		t.Errorf("the fortnight's run, moved off the holiday, is %+v", runs[0].Row)
	}
	waited := sure(a.History.Run(t.Context(), apptest.Admin, settledRuns(t, a, "waiting", 1)[0].ID))(t)
	if last := waited.Records[len(waited.Records)-1]; string(last.Output) != `{"y":42}` {
		t.Errorf("the run that waited ended with %+v", last)
	}
}
