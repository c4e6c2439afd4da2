package feeds_test

import (
	"fmt"
	"testing"

	"belfry/internal/app/account"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/web/webtest"
)

// BenchmarkFeed fetches a feed of more flows than it can hold, all with one schedule.
func BenchmarkFeed(b *testing.B) {
	for name, trigger := range map[string]string{
		"daily":       daily,
		"everySecond": `rules: [{kind: seconds, every: 1}]`,
		"uncountable": `rules: [{kind: rrule, expr: "FREQ=SECONDLY;INTERVAL=7", start: "2027-03-01 00:00"}]`,
		"limited":     `rules: [{kind: seconds, every: 1}], max_runs: 10000000`,
	} {
		b.Run(name, func(b *testing.B) {
			served := webtest.New(b, apptest.NewClock(b, "2027-03-10T12:00:00Z").Use)
			for i := range history.AgendaFlows + 1 {
				apptest.Publish(b, served.App, fmt.Sprint("f", i), "name: F\ntriggers: [{id: t, "+trigger+"}]\nsteps: [{id: a, set: {x: 1}}]")
			}
			feed, err := served.App.Accounts.CreateFeed(b.Context(), apptest.Admin, account.FeedScope{})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				got := served.Stranger().Get(feed.Path).Want(200, "some flows are left out")
				b.ReportMetric(float64(len(got.Body)), "bytes")
			}
		})
	}
}
