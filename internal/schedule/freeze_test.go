package schedule_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
)

func TestAFrozenPlanHasExactlyTheRunsOutsideItsFreezes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	now := time.Date(2027, time.March, 26, 0, 0, 0, 0, time.UTC)
	until := now.Add(72 * time.Hour)
	for _, rule := range []schedule.Rule{{Kind: "minutes", Every: new(10)}, {Kind: "cron", Expr: "*/20 * * * *"}, {Kind: "days", Time: "02:30"}} {
		for range 20 {
			var freezes ledger.Freezes
			for range 3 {
				from := ledger.At(now).Add(time.Duration(random.IntN(400)) * 10 * time.Minute)
				freezes = append(freezes, ledger.Freeze{From: from, Until: from.Add(time.Duration(1+random.IntN(150)) * 10 * time.Minute)})
			}
			trigger := schedule.Trigger{Timezone: "Europe/Berlin", Rules: []schedule.Rule{rule}}
			plan, problems := schedule.Compile(trigger, schedule.Env{Now: now, Freezes: freezes})
			if problems != nil {
				t.Fatal(problems)
			}
			want := slices.DeleteFunc(slices.Collect(plan.Thawed().RunsBetween(now, until)), func(run schedule.Time) bool {
				_, frozen := freezes.At(ledger.At(run.At))
				return frozen
			})
			got := slices.Collect(plan.RunsBetween(now, until))
			sameTimes := slices.EqualFunc(got, want, func(a, b schedule.Time) bool { return a.At.Equal(b.At) })
			if counted := plan.CountRuns(now, until).Count; !sameTimes || counted != int64(len(want)) {
				t.Fatalf("%+v under %v has %d runs, counted as %d; want %d", rule, freezes, len(got), counted, len(want))
			}
		}
	}
}
