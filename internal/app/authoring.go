package app

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/store"
)

const (
	// numberedSlugs is how many flows of one name get a number; those after them get random letters.
	numberedSlugs = 20
	// latestRunSearch is how many rows of the ledger are searched for one that ran.
	latestRunSearch = 50
)

// CreateFlow saves a document as the draft of a new flow, under a slug made from its name.
func (a *App) CreateFlow(ctx context.Context, who auth.Actor, document flow.Document) (Flow, error) {
	stem := flow.Slug(document.Name)
	slug := stem
	for n := 2; ; n++ {
		created, err := a.SaveDraft(ctx, who, slug, document, NewFlow)
		if !errors.Is(err, refusal.ErrConflict) {
			return created, err
		}
		if slug = stem + "-" + strconv.Itoa(n); n > numberedSlugs {
			slug = stem + "-" + strings.ToLower(rand.Text()[:8])
		}
	}
}

// LatestRun returns a flow's newest run that has ended, or nil if it has none of late.
func (a *App) LatestRun(ctx context.Context, who auth.Actor, f Flow) (*Run, error) {
	rows, err := a.store.Read(ctx).Runs(store.RunFilter{FlowIDs: []int64{f.ID}}, store.RunPosition{}, a.now(), latestRunSearch)
	i := slices.IndexFunc(rows, func(row *store.Run) bool { return row.Ran() && row.Finished() })
	if i < 0 {
		return nil, err
	}
	run, err := a.Run(ctx, who, rows[i].ID)
	return &run, err
}

// Fire is the occasion of the run.
func (r Run) Fire() runner.Fire {
	return runner.Fire{
		Trigger: r.TriggerName, Source: string(r.Source),
		ScheduledAt: r.ScheduledAt.Time(), Previous: r.PreviousAt.Time(), LastSuccess: r.LastSuccessAt.Time(),
	}
}
