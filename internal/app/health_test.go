package app_test

import (
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

func TestANarrowTokenHearsOnlyOfItsOwnFlowsFaults(t *testing.T) {
	options := store.Options{Dir: t.TempDir(), URL: storetest.PostgresURL(t)}
	a := apptest.New(t, func(config *app.Config) { config.DatabaseURL = options.URL })
	apptest.Publish(t, a, "hidden", refundFlow)
	apptest.Publish(t, a, "mine", refundFlow)
	err := storetest.Open(t, options).WriteAsEngine(t.Context(), func(tx *store.EngineTx) error {
		triggers := sure(tx.LockFlowTriggers(1, 2))(t)
		for _, trigger := range triggers {
			trigger.Fault = "damaged"
		}
		return tx.SetTriggersAside(triggers)
	})
	if err != nil {
		t.Fatal(err)
	}
	narrow := apptest.Admin
	narrow.Reach = &auth.Reach{IDs: []int64{2}, Slugs: []string{"mine"}}
	all := sure(a.Faults(t.Context(), apptest.Admin))(t)
	own := sure(a.Faults(t.Context(), narrow))(t)
	if len(all) != 2 || len(own) != 1 || own[0].Flow != "mine" {
		t.Errorf("an admin hears of %v, and the token of %v", all, own)
	}
}
