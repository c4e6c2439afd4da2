package engine

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

const (
	watchedFlow    = "flow0"
	watchedTrigger = "flow0-0"
	watchedGrace   = 4 * time.Minute
)

// A watchedJob plays a job in someone else's cron through a simulation's outages, pauses and publishes.
type watchedJob struct {
	*simulation
	// did is what the job meant each planned time to end as: missed if it stayed silent.
	did map[ledger.Millis]ledger.Status
	// reported holds the times whose end Belfry acknowledged.
	reported map[ledger.Millis]bool
}

func TestSimulationBlamesAMonitoredJobForExactlyWhatItDid(t *testing.T) {
	for seed := *simulationFirst; seed < *simulationFirst+*simulationSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				job := watchedJob{newSimulation(t, options, seed), map[ledger.Millis]ledger.Status{}, map[ledger.Millis]bool{}}
				job.publishMonitor(watchedFlow)
				for n := range *simulationEvents {
					job.playNextTime(n)
				}
				job.publishModelled(watchedFlow)
				job.checkLedger()
			})
		})
	}
}

func (j watchedJob) publishMonitor(slug string) {
	j.publishModelled(slug, schedule.Trigger{
		ID: watchedTrigger, Monitor: true, Grace: watchedGrace.String(), Timezone: pick(j.simulation, "UTC", "America/New_York"),
		Rules: []schedule.Rule{{Kind: "cron", Expr: pick(j.simulation, "*/15 * * * *", "0 * * * *", "30 */2 * * *")}},
	})
}

// playNextTime begins at least a minute before a planned time, and ends after that time's grace.
func (j watchedJob) playNextTime(n int) {
	j.work()
	planned := j.triggers()[0].NextAt
	if planned < j.now().Add(time.Minute) {
		j.runFor(10 * time.Minute)
		return
	}
	j.runTo(planned.Add(j.upTo(40*time.Second) - 20*time.Second))
	outcome := pick(j.simulation, ledger.Succeeded, ledger.Succeeded, ledger.Failed, ledger.Missed)
	j.did[planned] = outcome
	starts := outcome != ledger.Missed && j.random.IntN(2) == 0
	if starts {
		j.send("start?rid=" + rid(n))
	}
	j.runTo(planned.Add(30 * time.Second))
	nothing := func(string) {}
	pick(j.simulation, nothing, nothing, nothing, nothing, j.publishMonitor, j.pauseRandom, j.restart, j.outage, j.fullDisk, j.suspend)(watchedFlow)
	dies := starts && outcome == ledger.Failed && j.random.IntN(2) == 0
	if outcome != ledger.Missed && !dies && j.now() < planned.Add(3*time.Minute) {
		j.send(map[ledger.Status]string{ledger.Succeeded: "0", ledger.Failed: "9"}[outcome] + "?rid=" + rid(n))
		j.reported[planned] = true
	}
	j.runTo(max(j.now(), planned.Add(watchedGrace+time.Minute)))
}

func (j watchedJob) restart(string) {
	from := j.now()
	j.down(j.upTo(time.Minute))
	j.away = append(j.away, span{from, j.now()})
	j.unable = append(j.unable, span{from, j.now()})
}

// send tries until it is answered, and at times once more.
func (j watchedJob) send(ending string) {
	for answers := pick(j.simulation, 1, 1, 2); answers > 0; {
		err := j.tryPing(ending, "")
		if errors.Is(err, errInjected) {
			j.away = append(j.away, span{j.now(), j.now()})
			continue
		}
		j.must(err)
		answers--
	}
}

func (j watchedJob) checkLedger() {
	rows := map[ledger.Millis]*store.Run{}
	for _, row := range j.ledger(j.triggers()[0]) {
		times, _ := row.Times()
		for planned := range times.All() {
			if rows[planned] != nil {
				j.t.Errorf("%v has two records", planned.Time())
			}
			rows[planned] = row
		}
	}
	for _, promise := range j.promises(watchedTrigger) {
		row := rows[promise.at]
		delete(rows, promise.at)
		if row == nil {
			j.t.Fatalf("%v has no record", promise.at.Time())
		}
		if !slices.Contains(j.truthsOf(promise.at), row.Status) {
			j.t.Errorf("%v is %s (%s), and must be one of %v", promise.at.Time(), row.Status, row.Reason, j.truthsOf(promise.at))
		}
	}
	if len(rows) > 0 || len(j.effects) > 0 {
		j.t.Errorf("%d records were not previewed, and %d runs began", len(rows), len(j.effects))
	}
}

// truthsOf lists the statuses that a planned time may have.
func (j watchedJob) truthsOf(planned ledger.Millis) []ledger.Status {
	end := planned.Add(watchedGrace)
	touches := func(spans []span, until ledger.Millis) bool {
		return slices.ContainsFunc(spans, func(s span) bool { return s.from <= until && planned < s.to })
	}
	did, played := j.did[planned]
	if !played {
		did = ledger.Missed
	}
	pausedThen, _ := j.pauseOver(watchedTrigger, planned, planned)
	_, pausedLater := j.pauseOver(watchedTrigger, planned, end.Add(time.Minute))
	switch {
	case pausedThen:
		return []ledger.Status{ledger.Skipped}
	case j.reported[planned]:
		return []ledger.Status{did}
	case touches(j.unable, planned.Add(watchedGrace-time.Minute)):
		return []ledger.Status{ledger.Skipped}
	case pausedLater || within(j.away, planned, time.Minute) || touches(j.away, end.Add(time.Minute)):
		// A suspension that no deadline falls in is known only from the host's clock, which the simulation leaves alone.
		return []ledger.Status{ledger.Skipped, ledger.Missed, ledger.Failed}
	}
	return []ledger.Status{did}
}
