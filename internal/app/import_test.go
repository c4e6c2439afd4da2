package app_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/importer"
)

const crontabWithTokens = "API_TOKEN=not-a-real-token\n# Dump\n0 3 * * * mysqldump -pHunter26 shop\n# Sync\n0 4 * * * /bin/sync\n"

func importOf(file string, move importer.TokenChoice) authoring.ImportRequest {
	return authoring.ImportRequest{File: []byte(file), Options: importer.Options{Zone: "UTC"}, Move: move}
}

func TestImportsOfOneFileAtOnceStoreItOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		var created atomic.Int64
		var clicks sync.WaitGroup
		for range 6 {
			clicks.Go(func() {
				imported, err := a.Flows.Import(t.Context(), apptest.Admin, importOf(crontabWithTokens, importer.TokenChoice{All: true}))
				if err != nil {
					t.Error(err)
					return
				}
				created.Add(int64(imported.Fresh()))
			})
		}
		clicks.Wait()
		page, err := a.History.ListFlows(t.Context(), apptest.Admin, history.FlowQuery{})
		if err != nil {
			t.Fatal(err)
		}
		secrets, err := a.Settings.Secrets(t.Context(), apptest.Admin)
		if err != nil || created.Load() != 2 || len(page.Flows) != 2 || len(secrets) != 2 {
			t.Errorf("%d created, %d flows and %d secrets stored, %v; want 2 of each", created.Load(), len(page.Flows), len(secrets), err)
		}
	})
}

func TestAJobIsKnownAgainUntilItsFlowIsDeleted(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		all := importer.TokenChoice{All: true}
		want := func(fresh int, file string, move importer.TokenChoice) {
			t.Helper()
			imported, err := a.Flows.Import(t.Context(), apptest.Admin, importOf(file, move))
			if err != nil {
				t.Fatal(err)
			}
			secrets, err := a.Settings.Secrets(t.Context(), apptest.Admin)
			if imported.Fresh() != fresh || len(secrets) != 2 || err != nil {
				t.Fatalf("created %d, want %d; %d secrets, %v", imported.Fresh(), fresh, len(secrets), err)
			}
		}
		want(2, crontabWithTokens, all)
		want(0, crontabWithTokens, all)
		want(0, crontabWithTokens, importer.TokenChoice{})
		apptest.Save(t, a, "sync", "name: Edited since")
		want(0, crontabWithTokens, all)
		want(1, crontabWithTokens+"0 5 * * * /bin/added\n", all)
		if err := a.Flows.DeleteFlow(t.Context(), apptest.Admin, "dump"); err != nil {
			t.Fatal(err)
		}
		want(1, crontabWithTokens, all)
		want(1, "API_TOKEN=another-customer\n# Sync\n0 4 * * * /bin/sync\n", importer.TokenChoice{})
	})
}
