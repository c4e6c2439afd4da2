//go:build linux

package crashtest

import (
	"database/sql"
	"errors"
	"fmt"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"belfry/internal/app"
	"belfry/internal/app/control"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/connection"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// The second write waits for as long as the test holds a lock.
const writingFlow = `
name: Write
steps:
  - {id: first, sql: {connection: shop, query: "insert into log values ($1, 'first')", params: ["{{ $.flow.slug }}"]}}
  - id: second
    idempotent: %t
    sql: {connection: shop, query: "insert into log select $1, 'second' from pg_advisory_xact_lock_shared(1)", params: ["{{ $.flow.slug }}"]}`

func TestAKillStopsAQueryAndDoublesNoWrite(t *testing.T) {
	t.Parallel()
	options := store.Options{Dir: t.TempDir()}
	url := storetest.PostgresURL(t)
	// Only an app that has been started has the secret key.
	keyed, err := app.Start(t.Context(), app.Config{DataDir: options.Dir})
	if err != nil {
		t.Fatal(err)
	}
	saved := keyed.Settings.SaveConnection(t.Context(), apptest.Admin, settings.ConnectionChange{Name: "shop", Kind: "postgres", Values: connection.Values{"url": url}})
	if err := errors.Join(saved, keyed.Close()); err != nil {
		t.Fatal(err)
	}
	s := newSite(t, options)
	shop, err := sql.Open("pgx", url)
	s.must(err)
	defer func() { _ = shop.Close() }()
	shop.SetMaxOpenConns(1)
	ask := func(query string) (answer string) {
		s.must(shop.QueryRowContext(t.Context(), query).Scan(&answer))
		return answer
	}
	_, err = shop.ExecContext(t.Context(), "create table log (flow text, step text); select pg_advisory_lock(1)")
	s.must(err)
	waiting := func(count string) func() bool {
		return func() bool {
			return ask("select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'advisory'") == count
		}
	}

	endings := map[int64]ledger.Status{}
	for slug, want := range map[string]ledger.Status{"once": ledger.Interrupted, "again": ledger.Succeeded} {
		apptest.Publish(t, s.admin, slug, fmt.Sprintf(writingFlow, want == ledger.Succeeded))
		run, err := s.admin.Control.RunNow(t.Context(), apptest.Admin, slug, control.RunRequest{})
		s.must(err)
		endings[run.ID] = want
	}
	running := s.serve()
	apptest.Eventually(t, "both writes are under way", waiting("2"))
	running.kill()
	apptest.Eventually(t, "the database stops them", waiting("0"))
	ask("select pg_advisory_unlock(1)")

	s.serve()
	for id, want := range endings {
		if run := apptest.Await(t, s.admin, id); run.Status != want {
			t.Errorf("run %d %s (%s), want %s", id, run.Status, run.Reason, want)
		}
	}
	if got := ask("select string_agg(flow || ' ' || step, ', ' order by flow, step) from log"); got != "again first, again second, once first" {
		t.Errorf("the writes were: %s", got)
	}
}
