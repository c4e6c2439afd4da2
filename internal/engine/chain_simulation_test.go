package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/trigger/manual"
)

// A chainSimulation has two flows on schedules, one that follows both by the hour, and one that follows that.
// All four name one lock. Each flow's trigger has the flow's name.
type chainSimulation struct {
	*simulation
	limits map[string]int
}

var chainedTriggers = map[string]string{
	"a":      "missed: all, overlap: queue, rules: [{kind: hours, minute: 5}]",
	"b":      "overlap: allow, rules: [{kind: minutes, every: 50}]",
	"hourly": "after: {flows: [a, b], per: hour, within: 90m}",
	"each":   "after: {flows: [hourly]}",
}

var chainedFlows = []string{"a", "b", "hourly", "each"}

func TestSimulationOfChainsAndLocks(t *testing.T) {
	for seed := *simulationFirst; seed < *simulationFirst+*simulationSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				s := newChainSimulation(t, options, seed)
				for _, broken := range s.play(*simulationEvents / 3) {
					t.Error(broken)
				}
				t.Logf("%d runs", len(s.effects))
			})
		})
	}
}

func TestSimulationOfChainsFindsPlantedFaults(t *testing.T) {
	for want, plant := range map[string]func(*chainSimulation){
		"holders of the lock": func(s *chainSimulation) {
			s.before = func() { s.publishFields("b", "triggers: [{id: b, overlap: allow, rules: [{kind: minutes}]}]") }
		},
		"has no row": func(s *chainSimulation) {
			s.before = func() { s.publishFields("hourly", "tags: [none]") }
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newChainSimulation(t, store.Options{Dir: t.TempDir()}, 1)
			plant(s)
			if broken := strings.Join(s.play(3), "\n"); !strings.Contains(broken, want) {
				t.Errorf("the fault went unnoticed; found only:\n%s", broken)
			}
		})
	}
}

func newChainSimulation(t *testing.T, options store.Options, seed int) *chainSimulation {
	s := &chainSimulation{simulation: newSimulation(t, options, seed), limits: map[string]int{}}
	s.duration = func(fire runner.Fire) time.Duration {
		durations := []time.Duration{0, time.Second, 4 * time.Minute, 15 * time.Minute}
		return durations[store.Hash(fire.ScheduledAt.Unix(), fire.Trigger)/2%int64(len(durations))]
	}
	s.began = s.checkLock
	for _, slug := range chainedFlows {
		s.limits[slug] = pick(s.simulation, 1, 2, 2)
		s.republish(slug)
	}
	return s
}

func (s *chainSimulation) republish(slug string) {
	s.publishFields(slug, fmt.Sprintf("lock: {name: db, limit: %d}, triggers: [{id: %s, %s}]", s.limits[slug], slug, chainedTriggers[slug]))
}

func (s *chainSimulation) checkLock(began *effect, going []*effect) {
	together := slices.DeleteFunc(slices.Clone(going), func(e *effect) bool { return e.ctx.Err() != nil })
	together = append(together, began)
	for _, e := range together {
		if len(together) > s.limits[e.Trigger] {
			s.fail("at %v there are %d holders of the lock, among them %s", began.at.Time(), len(together), e.Trigger)
		}
	}
}

func (s *chainSimulation) play(events int) (broken []string) {
	for range events {
		s.runFor(s.upTo(70 * time.Minute))
		event := pick(s.simulation, s.republish, s.pauseAWhile, s.crashBriefly, s.crashAtAnEnd, s.crashAtAnEnd, s.rerunOne, s.rerunOne, s.cancelOne, s.fullDisk)
		event(pick(s.simulation, chainedFlows...))
	}
	if s.before != nil {
		s.before()
	}
	s.runFor(3 * time.Hour)
	for _, slug := range []string{"a", "b"} {
		s.publishFields(slug, fmt.Sprintf("lock: {name: db, limit: %d}", s.limits[slug]))
	}
	s.runFor(72 * time.Hour)
	s.checkAllEnded()
	s.checkHours()
	s.checkEachSuccess()
	return s.broken
}

func (s *chainSimulation) pauseAWhile(slug string) {
	pause := ledger.Pause{Until: s.now().Add(s.upTo(2 * time.Hour))}
	s.change(slug, func(c *Change, row *store.Flow) error { return c.PauseFlow(row, pause) })
}

func (s *chainSimulation) crashBriefly(string) { s.down(s.upTo(3 * time.Hour)) }

// crashAtAnEnd dies just after the next event is stored, before anything has followed from it.
func (s *chainSimulation) crashAtAnEnd(slug string) {
	if next := s.work(); next < s.now().Add(time.Hour) {
		s.clock.Store(int64(next))
		s.quiet()
		s.flush()
	}
	s.crashBriefly(slug)
}

// rerunOne repeats a row of a followed flow, whatever became of it.
func (s *chainSimulation) rerunOne(string) {
	slug := pick(s.simulation, "a", "b")
	if rows := s.rowsOf(slug); len(rows) > 0 {
		s.askOf(slug, manual.Start{Trigger: slug, Repeats: pick(s.simulation, rows...)})
	}
}

func (s *chainSimulation) cancelOne(slug string) {
	if unfinished := slices.DeleteFunc(s.rowsOf(slug), (*store.Run).Finished); len(unfinished) > 0 {
		run := pick(s.simulation, unfinished...)
		s.change(slug, func(c *Change, _ *store.Flow) error { return c.Cancel(run, "Canceled") })
	}
}

func (s *chainSimulation) checkAllEnded() {
	for _, slug := range chainedFlows {
		for _, row := range s.rowsOf(slug) {
			if !row.Finished() {
				s.fail("run %d of %s is still %s", row.ID, slug, row.Status)
			}
		}
	}
}

// byHour returns those of a flow's rows that have one of the statuses, by the hour that they act for.
func (s *chainSimulation) byHour(slug string, statuses ...ledger.Status) map[time.Time][]*store.Run {
	rows := map[time.Time][]*store.Run{}
	for _, row := range s.rowsOf(slug) {
		if hour := row.ScheduledAt.Time().Truncate(time.Hour); slices.Contains(statuses, row.Status) {
			rows[hour] = append(rows[hour], row)
		}
	}
	return rows
}

// plannedHours has the hours in which any of the flows had a time, whatever became of it.
func (s *chainSimulation) plannedHours(slugs ...string) map[time.Time]bool {
	hours := map[time.Time]bool{}
	for _, slug := range slugs {
		for _, row := range slices.DeleteFunc(s.rowsOf(slug), (*store.Run).ByHand) {
			times, _ := row.Times()
			for planned := range times.All() {
				hours[planned.Time().Truncate(time.Hour)] = true
			}
		}
	}
	return hours
}

func (s *chainSimulation) checkHours() {
	a := s.byHour("a", ledger.Succeeded)
	b := s.byHour("b", ledger.Succeeded)
	ran := s.byHour("hourly", ledger.Succeeded, ledger.Canceled, ledger.Interrupted)
	missed := s.byHour("hourly", ledger.Missed)
	skipped := s.byHour("hourly", ledger.Skipped)
	planned := s.plannedHours("a", "b")
	for hour := simulationStart.Time().Truncate(time.Hour); hour.Before(s.now().Time()); hour = hour.Add(time.Hour) {
		complete := len(a[hour]) > 0 && len(b[hour]) > 0
		switch {
		case len(ran[hour]) > 1 || len(missed[hour]) > 1:
			s.fail("%v has %d runs and %d misses", hour, len(ran[hour]), len(missed[hour]))
		case !complete && len(ran[hour]) > 0:
			s.fail("%v ran without both successes", hour)
		case complete && len(ran[hour])+len(skipped[hour]) == 0:
			s.fail("%v is complete and has no row", hour)
		case planned[hour] && len(ran[hour])+len(skipped[hour])+len(missed[hour]) == 0:
			s.fail("%v was planned and has no row", hour)
		}
	}
}

func (s *chainSimulation) checkEachSuccess() {
	var successes, followed []ledger.Millis
	for _, row := range s.rowsOf("hourly") {
		if row.Status == ledger.Succeeded {
			successes = append(successes, row.ScheduledAt)
		}
	}
	for _, row := range s.rowsOf("each") {
		followed = append(followed, row.ScheduledAt)
	}
	slices.Sort(successes)
	slices.Sort(followed)
	if len(successes) == 0 || !slices.Equal(successes, followed) {
		s.fail("the successes at %v were followed at %v", successes, followed)
	}
}
