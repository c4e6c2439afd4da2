package app

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// An Activity is the figures behind a chart. It counts every status, and Status is the one that was asked for.
type Activity struct {
	// From and To are the range that is counted. The grid's first and last bars may reach past it.
	From, To store.Millis
	Grid     store.Grid
	Bars     []store.Tally
	Total    store.Tally
	Status   store.Status
	// ByRun says that the filters pick out runs, so one that stands in for a planned time counts by itself.
	ByRun bool
}

// Span returns the part of the range that a bar counts.
func (a *Activity) Span(bar int) (from, to store.Millis) {
	start := a.Grid.From + store.Millis(bar)*a.Grid.Width
	return max(start, a.From), min(start+a.Grid.Width, a.To)
}

// Planned counts each planned time once, however often it was tried, and the other runs that people started.
func (a *Activity) Planned(t *store.Tally) int64 {
	if a.ByRun {
		return t.Count(store.Statuses...)
	}
	return t.Count(store.Statuses...) - t.StandIns(store.Statuses...)
}

// Activity sums up the rows that a query matches: for a range with no start, those of its last 30 days.
// It returns nil for a range of many years, or one with too many runs that are not rolled up.
func (a *App) Activity(ctx context.Context, who auth.Actor, query RunQuery) (*Activity, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r, now := a.store.Read(ctx), a.now()
	selection, err := query.check(r, now)
	if err != nil {
		return nil, err
	}
	filter := untilNow(selection.filter, now)
	filter.From = cmp.Or(filter.From, filter.To.Add(-30*24*time.Hour))
	grid, ok := filter.Grid(now)
	if !ok {
		return nil, nil
	}
	if selection.filter.From == 0 {
		filter.From = grid.From
	}
	activity := &Activity{
		From: filter.From, To: cmp.Or(selection.filter.To, grid.To), Grid: grid, Status: filter.Status,
		ByRun: filter.Source == store.Manual || filter.Source == store.Backfill,
	}
	filter.To = activity.To
	err = a.store.Snapshot(ctx, func(r *store.Reader) (err error) {
		activity.Bars, err = r.Activity(filter, grid, now)
		return err
	})
	if errors.Is(err, store.ErrTooManyRows) {
		return nil, nil
	}
	for i := range activity.Bars {
		activity.Total.Add(&activity.Bars[i])
	}
	return activity, err
}

// An Overrun is a live trigger whose runs usually last longer than the time between them.
type Overrun struct {
	Trigger         schedule.Trigger
	Usual, Interval time.Duration
	Overlap         schedule.OverlapPolicy
}

// Overruns compares the median of each trigger's latest runs with its shortest interval.
func (a *App) Overruns(ctx context.Context, who auth.Actor, f Flow) ([]Overrun, error) {
	const latest, fewest = 60, 3
	if err := access.Authorize(who, access.Read, access.Any); err != nil || f.Live == nil {
		return nil, err
	}
	runs, err := a.store.Read(ctx).RecentRuns([]int64{f.ID}, a.now(), latest)
	var overruns []Overrun
	for _, trigger := range f.Live.Triggers {
		var lengths []time.Duration
		for _, run := range runs {
			if run.TriggerName == trigger.ID && run.Version > 0 && run.StartedAt > 0 && run.Finished() {
				lengths = append(lengths, run.FinishedAt.Sub(run.StartedAt))
			}
		}
		if len(lengths) < fewest {
			continue
		}
		plan, problems := schedule.Compile(trigger, a.ScheduleEnv(ctx, f, trigger.ID))
		if problems != nil {
			continue
		}
		slices.Sort(lengths)
		if usual, interval := lengths[(len(lengths)-1)/2], shortestGap(plan); interval > 0 && usual > interval {
			overruns = append(overruns, Overrun{trigger, usual, interval, plan.Policy().Overlap})
		}
	}
	return overruns, err
}

// shortestGap is 0 if no rule repeats.
func shortestGap(plan *schedule.Plan) (shortest time.Duration) {
	for rule := range plan.Rules() {
		if gap := plan.ShortestGap(rule); gap > 0 && (shortest == 0 || gap < shortest) {
			shortest = gap
		}
	}
	return shortest
}

// Metrics are the figures for a monitor. But for Commits, every replica gives the same.
type Metrics struct {
	Totals     map[store.Source]*store.Tally
	Unfinished map[store.Status]int64
	// NextFire is 0 if nothing is to fire.
	NextFire store.Millis
	Paused   bool
	Commits  int64
}

// Metrics returns the present figures.
func (a *App) Metrics(ctx context.Context, who auth.Actor) (m Metrics, err error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return m, err
	}
	r, now := a.store.Read(ctx), a.now()
	m.Commits = a.store.Commits()
	if m.Totals, err = r.Totals(); err != nil {
		return m, err
	}
	if m.Unfinished, err = r.CountUnfinished(now); err != nil {
		return m, err
	}
	pause, err := a.GlobalPause(ctx)
	if m.Paused = pause.Until != 0; m.Paused || err != nil {
		return m, err
	}
	m.NextFire, err = r.NextFire(now)
	return m, err
}

// tallier is the engine.Observer behind charts, figures and metrics.
type tallier struct{ now func() store.Millis }

func (t tallier) Observe(tx *store.Tx, ended []*store.Run) error { return tx.Tally(ended, t.now()) }
