package alert

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

const (
	ok      = ledger.Succeeded
	failed  = ledger.Failed
	skipped = ledger.Skipped
)

func TestAnIncidentAlertsOnceAndRecoversOnce(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, ok, ledger.Canceled)
		w.expect()
		w.end(f, failed, failed, ledger.Interrupted)
		w.expect("ops: Sync failed", "ops: Sync was interrupted")
		w.end(f, failed)
		other := w.run(f, ok)
		other.TriggerName = "other"
		w.observe(other)
		w.expect()
		w.end(f, ok, ok)
		if sent := w.expect("ops: Sync has recovered"); !strings.Contains(sent[0].Text, "after 3 failed runs") || sent[0].Event != "recovery" {
			w.Errorf("got %+v", sent)
		}
		w.end(f, failed)
		w.expect("ops: Sync failed")
	})
}

func TestDraftsHolidaysAndFlowsThatOptOutRaiseNothing(t *testing.T) {
	eachWorld(t, func(w *world) {
		f, silent := w.flows(1)[0], w.flows(1, []flow.Alert{}...)[0]
		draft, paused := w.run(f, failed), w.run(f, skipped)
		draft.Version, paused.Cause, paused.Count = 0, ledger.CausePaused, 9
		w.observe(draft, paused, w.run(silent, failed))
		w.expect()
	})
}

func TestEachAlertOfAFlowHasItsOwnThreshold(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1, flow.Alert{When: "failed", After: "2"}, flow.Alert{When: "failed", After: "1h", Channel: "dev"})[0]
		w.end(f, failed, ok, failed)
		w.expect()
		w.end(f, failed)
		w.expect("ops: Sync failed 2 times in a row")
		w.pass(time.Hour)
		w.expect("dev: Sync failed 2 times in a row")
		w.end(f, ok)
		if w.pass(quiet); len(w.sent) != 2 {
			w.Errorf("recoveries: %v", w.sent)
		}
	})
}

func TestAFlowThatKeepsOverlappingIsOneIncident(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, skipped, skipped, ok, skipped, skipped, ok)
		w.expect()
		w.end(f, skipped, skipped, skipped, ok, skipped, skipped, skipped, ok)
		w.expect("ops: Sync was skipped 3 times in a row for overlap")
		w.end(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestMissedTimesRecoverWithARunOnTime(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		missed, madeUp := w.run(f, ledger.Missed), w.run(f, ok)
		missed.Count, madeUp.Source = 12, ledger.CatchUp
		w.observe(missed, madeUp)
		w.expect("ops: Sync missed 12 planned times")
		w.end(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestNoSuccessCountsTimeThatIsNotPaused(t *testing.T) {
	eachWorld(t, func(w *world) {
		alerts := []flow.Alert{{When: "no_success", After: "2h"}}
		f := w.flows(1, alerts...)[0]
		w.pass(90 * time.Minute)
		w.end(f, ok)
		w.write(func(tx *store.EngineTx) error {
			return tx.PauseAll(ledger.Pause{At: ledger.At(w.now), Until: ledger.At(w.now.Add(5 * time.Hour))})
		})
		w.end(f, failed)
		w.pass(5*time.Hour - time.Minute)
		w.pass(90 * time.Minute)
		w.write(func(tx *store.EngineTx) error {
			return Watch(tx.Tx, f, flow.Document{Alerts: alerts}, ledger.At(w.now))
		})
		w.expect()
		w.pass(30 * time.Minute)
		w.expect("ops: Sync has had no success for 2 h")
		w.pass(10 * time.Hour)
		w.expect()
		w.end(f, ok)
		w.expect("ops: Sync has recovered")
	})
}

func TestAnIncidentGoesWithItsTrigger(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.end(f, failed)
		for open, trigger := range slices.Backward([]string{"renamed", "t"}) {
			w.write(func(tx *store.EngineTx) error {
				return Watch(tx.Tx, f, flow.Document{Triggers: flow.Schedules(schedule.Trigger{ID: trigger})}, 0)
			})
			if incidents, err := w.store.Read(w.Context()).ToldIncidents(9); len(incidents) != open || err != nil {
				w.Errorf("with the trigger %s: %v, %v", trigger, incidents, err)
			}
		}
	})
}

func TestRunningOver(t *testing.T) {
	eachWorld(t, func(w *world) {
		run := w.run(w.flows(1, flow.Alert{When: "running_over", After: "10m"})[0], ledger.Running)
		run.StartedAt = ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { _, err := tx.AddRuns([]*store.Run{run}); return err })
		w.pass(9 * time.Minute)
		w.expect()
		w.pass(time.Minute - quiet)
		w.expect("ops: Sync has been running for 10 min")
		w.pass(time.Hour)
		w.expect()
		run.Status, run.FinishedAt = ok, ledger.At(w.now)
		w.write(func(tx *store.EngineTx) error { return tx.SaveRuns([]*store.Run{run}) })
		w.expect("ops: Sync has recovered")
	})
}

func TestOneOutageAcrossAThousandFlowsIsOneDigest(t *testing.T) {
	eachWorld(t, func(w *world) {
		flows := w.flows(1000)
		wave := func(status ledger.Status) {
			for part := range 10 {
				var runs []*store.Run
				for _, f := range flows[part*100:][:100] {
					runs = append(runs, w.run(f, status))
				}
				w.observe(runs...)
				w.pass(2 * time.Second)
			}
		}
		wave(failed)
		wave(failed)
		if sent := w.expect("ops: 1,000 flows in trouble"); !strings.HasSuffix(sent[0].Text, "• Sync failed: why\n… and 980 more") {
			w.Errorf("got %s", sent[0].Text)
		}
		wave(ok)
		w.expect("ops: 1,000 flows recovered")
	})
}

func TestAnOutageThatTricklesInIsNotAMessageAFlow(t *testing.T) {
	w := newWorld(t, store.Options{Dir: t.TempDir()})
	for _, f := range w.flows(120) {
		w.end(f, failed)
		w.pass(5 * time.Second)
	}
	w.pass(allowance)
	if backlogs, _ := w.store.Read(t.Context()).Backlogs(); len(w.sent) > 16 || len(backlogs) > 0 {
		t.Errorf("%d messages, and %v still waiting", len(w.sent), backlogs)
	}
}

func TestAChannelThatIsDownOrAServerThatDiesLosesNothing(t *testing.T) {
	eachWorld(t, func(w *world) {
		f := w.flows(1)[0]
		w.down = errors.New("refused")
		w.end(f, failed, ok)
		for range 20 {
			w.pass(time.Hour)
		}
		channel, err := w.store.Read(w.Context()).Channel("ops")
		if w.must(err); channel.LastError != "refused" || channel.Failures != 20 {
			w.Errorf("got %+v", channel)
		}
		w.down, w.now = nil, w.now.Add(longestRetry)
		// A server claims the channel and is never heard of again.
		w.write(func(tx *store.EngineTx) error {
			_, err := tx.ClaimChannel(channel, ledger.At(w.now.Add(claimFor)))
			return err
		})
		w.expect()
		w.pass(claimFor)
		w.expect("ops: Sync failed", "ops: Sync has recovered")
	})
}

func TestTheHeartbeatStopsWhileTheEngineIsInTrouble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var healthy atomic.Bool
		var beats atomic.Int64
		go Heartbeat{
			Every: time.Minute, Healthy: healthy.Load, Log: slog.New(slog.DiscardHandler),
			Address: func(context.Context) (string, error) { return "https://monitor.example/ping", nil },
			Ping:    func(context.Context, *url.URL) error { beats.Add(1); return errors.New("the monitor is down") },
		}.Run(t.Context())
		for i, want := range []int64{5, 5, 10} {
			healthy.Store(i != 1)
			time.Sleep(5*time.Minute - time.Millisecond) // on the bubble's clock
			if beats.Load() != want {
				t.Fatalf("%d beats after period %d, want %d", beats.Load(), i, want)
			}
		}
	})
}

// BenchmarkObserve is what alerts add to the commit of 1,000 successes.
func BenchmarkObserve(b *testing.B) {
	for name, troubled := range map[string]int{"calm": 0, "beside 100 incidents": 100} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, store.Options{Dir: b.TempDir()})
			for _, f := range w.flows(troubled) {
				w.end(f, failed)
			}
			var runs []*store.Run
			for _, f := range w.flows(1000) {
				runs = append(runs, w.run(f, ok))
			}
			w.write(func(tx *store.EngineTx) error {
				for b.Loop() {
					w.must(w.replicas[0].Observe(tx.Tx, runs))
				}
				return nil
			})
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(runs)), "ns/run")
		})
	}
}
