package app_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/account"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// withFront starts a server and, where there can be replicas, another that runs nothing.
func withFront(t *testing.T, options store.Options) (front *app.App) {
	front = apptest.New(t, func(c *app.Config) { c.DatabaseURL = options.URL })
	if options.URL != "" {
		front = apptest.New(t, func(c *app.Config) { c.DatabaseURL, c.Role = options.URL, app.RoleWeb })
	}
	return front
}

func runToEnd(t *testing.T, a *app.App, slug string) history.Run {
	t.Helper()
	run, err := a.Control.RunNow(t.Context(), apptest.Editor, slug, control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return apptest.Await(t, a, run.ID)
}

func TestASecretIsMaskedInAFlowThatDoesNotNameIt(t *testing.T) {
	const value = "tk-0123456789abcdef"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, value) }))
	defer server.Close()
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		front := withFront(t, options)
		apptest.Publish(t, front, "peek", `{name: Peek, steps: [{id: get, http: {url: "`+server.URL+`"}, next: nap},
  {id: nap, wait: {for: 50ms}, next: use}, {id: use, set: {length: "{{ len($.steps.get.body) }}"}}]}`)
		if err := front.Settings.PutSecret(t.Context(), apptest.Admin, "OTHER", value); err != nil {
			t.Fatal(err)
		}
		var run history.Run
		apptest.Eventually(t, "the server that runs it knows the secret", func() bool {
			run = runToEnd(t, front, "peek")
			return options.URL == "" || !strings.Contains(string(run.Records[0].Output), value)
		})
		if got := string(run.Records[0].Output) + string(run.Records[2].Output); !strings.Contains(got, `"body":"***"`) || !strings.Contains(got, `"length":19`) {
			t.Errorf("got %s", got)
		}
	})
}

func TestTheCommandLimitReachesTheServerThatRunsCommands(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		front := withFront(t, options)
		// The folder can be made only by a command that has the machine to itself.
		alone := fmt.Sprintf(`command: {dir: %q, run: "mkdir busy && trap 'rmdir busy' EXIT TERM && sleep 0.3"}, on_error: clash`, t.TempDir())
		apptest.Publish(t, front, "pair", `{name: Pair, steps: [{id: s, set: {}, next: [a, b]}, {id: a, `+alone+`}, {id: b, `+alone+`},
  {id: clash, set: {}, next: RESOLVE_ERROR}]}`)
		apptest.Eventually(t, "two run at once", func() bool { return runToEnd(t, front, "pair").Status == ledger.Failed })
		if err := front.Settings.SetCommandLimit(t.Context(), apptest.Admin, "1"); err != nil {
			t.Fatal(err)
		}
		apptest.Eventually(t, "they take turns", func() bool { return runToEnd(t, front, "pair").Status == ledger.Succeeded })
	})
}

func TestAnEditorsRunDoesNotWakeATrialOfCommands(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-01T08:00:30Z")
	a := apptest.New(t, clock.Use)
	apptest.Publish(t, a, "sync", settingFlow("{kind: days}"))
	apptest.Save(t, a, "sync", "name: Sync\ntriggers: [{id: t, rules: [{kind: days}]}]\nsteps: [{id: s, command: {run: 'true'}}]")
	if err := a.Flows.SetTrial(t.Context(), apptest.Admin, "sync", true); err != nil {
		t.Fatal(err)
	}
	until := mustFlow(t, a, "sync").TrialUntil
	clock.Advance(time.Hour)
	runToEnd(t, a, "sync")
	if now := mustFlow(t, a, "sync").TrialUntil; now != until {
		t.Errorf("the trial goes on until %v", now.Time())
	}
	if _, err := a.Control.RunNow(t.Context(), apptest.Admin, "sync", control.RunRequest{}); err != nil || mustFlow(t, a, "sync").TrialUntil == until {
		t.Errorf("an admin's run did not wake it: %v", err)
	}
}

func TestOnlyOldRoutineEntriesLeaveTheAuditLog(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		s := storetest.Open(t, options)
		err := s.Write(t.Context(), func(tx *store.Tx) error {
			daysAgo := func(days int) ledger.Millis { return ledger.At(s.Now().AddDate(0, 0, -days)) }
			return errors.Join(
				tx.Audit(store.AuditEntry{At: daysAgo(401), Action: "published flow"}),
				tx.Audit(store.AuditEntry{At: daysAgo(401), Action: "ran flow"}),
				tx.Audit(store.AuditEntry{At: daysAgo(399), Action: "signed in"}),
			)
		})
		if err != nil {
			t.Fatal(err)
		}
		a := apptest.New(t, func(c *app.Config) { c.DataDir, c.DatabaseURL = options.Dir, options.URL })
		var left []*account.AuditEntry
		apptest.Eventually(t, "an entry goes", func() bool {
			left, _, err = a.Accounts.AuditLog(t.Context(), apptest.Admin, account.AuditFilter{Limit: 10})
			return err == nil && len(left) < 3
		})
		if len(left) != 2 || left[0].Action != "signed in" || left[1].Action != "published flow" {
			t.Errorf("left: %v", left)
		}
	})
}
