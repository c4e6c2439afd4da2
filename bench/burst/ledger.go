package main

import (
	"context"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/store"
)

// An account is what the ledger says of the bursts' planned times.
type account struct {
	// notRun is those that were skipped or missed, as an overloaded server must.
	notRun            int
	succeeded, failed int
}

// awaitAccount waits until each planned time of the bursts has its outcome, or a minute has passed.
func (c *cluster) awaitAccount(ctx context.Context, o options, first time.Time) (account, error) {
	s, err := store.Open(ctx, store.Options{Dir: c.dir, URL: o.database})
	if err != nil {
		return account{}, err
	}
	defer func() { _ = s.Close() }()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
		a, err := readAccount(s.Read(ctx), o, first)
		if err != nil || a.succeeded+a.failed+a.notRun >= o.flows*o.bursts || time.Now().After(deadline) {
			return a, err
		}
	}
}

func readAccount(reader *store.Reader, o options, first time.Time) (a account, err error) {
	err = reader.EachPage(store.RunFilter{}, ledger.At(time.Now()), func(rows []*store.Run) (bool, error) {
		for _, row := range rows {
			for burst := range o.bursts {
				a.add(row, ledger.At(first.Add(time.Duration(burst)*o.period)))
			}
		}
		return true, nil
	})
	return a, err
}

func (a *account) add(row *store.Run, planned ledger.Millis) {
	switch {
	case planned < row.PlannedAt || planned > row.LastPlannedAt || !row.Finished():
	case row.Status == ledger.Succeeded:
		a.succeeded++
	case row.Ran():
		a.failed++
	default:
		a.notRun++
	}
}
