package api

import (
	"context"

	"belfry/internal/app/history"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/problem"
)

// Figures sum up rows of the ledger. Durations are in milliseconds.
type Figures struct {
	Counts   map[ledger.Status]int64 `json:"counts" doc:"Runs and planned times by status."`
	Planned  int64                   `json:"planned" doc:"Each planned time once, however often it was tried, and other runs that people started."`
	MadeGood int64                   `json:"made_good" doc:"Planned times that failed or did not run, and that a later run made good."`
	Unmet    map[ledger.Status]int64 `json:"unmet" doc:"Those of counts that ended without success and were not made good."`
	DelayP50 int64                   `json:"delay_p50_ms" doc:"How late scheduled runs started; at most a tenth too high."`
	DelayP99 int64                   `json:"delay_p99_ms"`
	DelayMax int64                   `json:"delay_max_ms"`
	TookMean int64                   `json:"took_mean_ms"`
	TookMax  int64                   `json:"took_max_ms"`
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

func figuresOf(activity *history.Activity, t *ledger.Tally) Figures {
	figures := Figures{
		Planned: activity.Planned(t), MadeGood: t.MadeGood(ledger.Statuses...), Unmet: map[ledger.Status]int64{},
		Counts: map[ledger.Status]int64{}, DelayP50: t.DelayAt(0.5).Milliseconds(), DelayP99: t.DelayAt(0.99).Milliseconds(),
		DelayMax: t.Delay.Max, TookMean: t.Took.Mean().Milliseconds(), TookMax: t.Took.Max,
	}
	for _, status := range ledger.Statuses {
		if n := t.Count(status); n > 0 {
			figures.Counts[status] = n
		}
		if n := t.Unmet(status); n > 0 && status != ledger.Succeeded && !status.Unfinished() {
			figures.Unmet[status] = n
		}
	}
	return figures
}

func (s *server) stats(ctx context.Context, who auth.Actor, in *RunFilter) (*reply[Stats], error) {
	activity, err := s.App.History.Activity(ctx, who, in.query())
	if err != nil {
		return nil, err
	}
	if activity == nil {
		return nil, problem.New("from", "There are no figures for so long a range. Choose a shorter one.")
	}
	stats := Stats{From: at(activity.From), To: at(activity.To), Total: figuresOf(activity, &activity.Total)}
	for i := range activity.Bars {
		from, _ := activity.Span(i)
		stats.Bars = append(stats.Bars, Bar{From: at(from), Figures: figuresOf(activity, &activity.Bars[i])})
	}
	return ok(stats, nil)
}
