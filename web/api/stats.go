package api

import (
	"context"

	"belfry/internal/auth"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// Figures sum up rows of the ledger. Durations are in milliseconds.
type Figures struct {
	Counts   map[store.Status]int64 `json:"counts" doc:"Runs and planned times by status."`
	DelayP50 int64                  `json:"delay_p50_ms" doc:"How late scheduled runs started; at most a tenth too high."`
	DelayP99 int64                  `json:"delay_p99_ms"`
	DelayMax int64                  `json:"delay_max_ms"`
	TookMean int64                  `json:"took_mean_ms"`
	TookMax  int64                  `json:"took_max_ms"`
}

// A Bar is the figures of one stretch of time.
type Bar struct {
	From Time `json:"from"`
	Figures
}

// Stats are the figures and the chart of the runs page.
type Stats struct {
	From  Time    `json:"from"`
	To    Time    `json:"to"`
	Total Figures `json:"total"`
	Bars  []Bar   `json:"bars"`
}

func figuresOf(t *store.Tally) Figures {
	figures := Figures{
		Counts: map[store.Status]int64{}, DelayP50: t.DelayAt(0.5).Milliseconds(), DelayP99: t.DelayAt(0.99).Milliseconds(),
		DelayMax: t.Delay.Max, TookMean: t.Took.Mean().Milliseconds(), TookMax: t.Took.Max,
	}
	for _, status := range store.Statuses {
		if n := t.Count(status); n > 0 {
			figures.Counts[status] = n
		}
	}
	return figures
}

func (s *server) stats(ctx context.Context, who auth.Actor, in *RunFilter) (*reply[Stats], error) {
	activity, err := s.App.Activity(ctx, who, in.query())
	if err != nil {
		return nil, err
	}
	if activity == nil {
		return nil, problem.New("from", "figures are not kept so far back")
	}
	grid := activity.Grid
	stats := Stats{From: at(grid.From), To: at(grid.To), Total: figuresOf(&activity.Total), Bars: make([]Bar, len(activity.Bars))}
	for i := range activity.Bars {
		stats.Bars[i] = Bar{From: at(grid.From + store.Millis(i)*grid.Width), Figures: figuresOf(&activity.Bars[i])}
	}
	return ok(stats, nil)
}
