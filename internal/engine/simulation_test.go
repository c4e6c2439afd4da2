package engine

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

var (
	simulationSeeds  = flag.Int("simulation.seeds", 3, "how many seeds to simulate")
	simulationFirst  = flag.Int("simulation.first", 1, "the first seed")
	simulationEvents = flag.Int("simulation.events", 120, "events in each simulation")
)

// A simulation puts a rig through random events, and keeps a plain model of what was promised.
type simulation struct {
	*rig
	model
	random *rand.Rand
}

func TestSimulationAccountsForEveryPlannedTime(t *testing.T) {
	for seed := *simulationFirst; seed < *simulationFirst+*simulationSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				s := newSimulation(t, options, seed)
				for _, broken := range s.play(*simulationEvents) {
					t.Error(broken)
				}
				t.Logf("%d runs in %.1f years", len(s.effects), s.now().Sub(simulationStart).Hours()/24/365)
			})
		})
	}
}

func TestSimulationFindsPlantedFaults(t *testing.T) {
	for want, plant := range map[string]func(*simulation){
		"ran twice": func(s *simulation) { s.repeatRecovered = true },
		"has no record": func(s *simulation) {
			s.before = func() { s.dropFirstRecord() }
		},
		"began early": func(s *simulation) {
			check := s.began
			s.began = func(e *effect, going []*effect) { e.at--; check(e, going) }
		},
		"was not previewed": func(s *simulation) {
			s.before = func() {
				s.publishTriggers("flow0", schedule.Trigger{ID: "flow0-0", Rules: []schedule.Rule{{Kind: "minutes", Every: new(7)}}})
			}
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newSimulation(t, store.Options{Dir: t.TempDir()}, 1)
			plant(s)
			if broken := strings.Join(s.play(40), "\n"); !strings.Contains(broken, want) {
				t.Errorf("the fault went unnoticed; found only:\n%s", broken)
			}
		})
	}
}

var simulationStart = at("2027-01-01T00:00:07Z")

func newSimulation(t *testing.T, options store.Options, seed int) *simulation {
	s := &simulation{rig: newRig(t, options, simulationStart), random: rand.New(rand.NewPCG(uint64(seed), 0))}
	s.triggersByID, s.pauses = map[string]*modelTrigger{}, map[string][]span{}
	s.duration = func(fire runner.Fire) time.Duration {
		durations := []time.Duration{0, 0, time.Second, 4 * time.Minute, 25 * time.Minute, 70 * time.Minute}
		return durations[store.Hash(fire.ScheduledAt.Unix(), fire.Trigger)/2%int64(len(durations))]
	}
	s.began = s.checkStart
	s.counts = func(flowID int64) bool { return flowID%2 == 1 }
	failures := rand.New(rand.NewPCG(uint64(seed), 1))
	s.write = func(ctx context.Context, change func(*store.EngineTx) error) error {
		switch failures.IntN(25) {
		case 0: // the commit fails
			return s.store.WriteAsEngine(ctx, func(tx *store.EngineTx) error { return errors.Join(change(tx), errInjected) })
		case 1: // the commit succeeds, and its answer is lost
			return errors.Join(s.store.WriteAsEngine(ctx, change), errInjected)
		default:
			return s.store.WriteAsEngine(ctx, change)
		}
	}
	return s
}

func pick[T any](s *simulation, choices ...T) T { return choices[s.random.IntN(len(choices))] }

func (s *simulation) upTo(d time.Duration) time.Duration {
	return time.Duration(1+s.random.Int64N(d.Milliseconds())) * time.Millisecond
}

const simulatedFlows = 3

func (s *simulation) play(events int) (broken []string) {
	for i := range simulatedFlows {
		s.publishRandom(fmt.Sprint("flow", i))
	}
	for range events {
		s.runFor(s.upTo(50 * time.Minute))
		if s.random.IntN(2) == 0 {
			s.stopJustBeforeATime()
		}
		slug := fmt.Sprint("flow", s.random.IntN(simulatedFlows))
		pick(s, s.publishRandom, s.publishRandom, s.pauseRandom, s.pauseRandom, s.freezeRandom, s.freezeRandom, s.outage, s.outage, s.crashMidStart, s.fullDisk, s.suspend, s.wrongClock)(slug)
	}
	if s.before != nil {
		s.before()
	}
	s.runFor(3 * time.Hour)
	// Rows for times that do not run grow only now and then; removing the triggers settles them.
	for i := range simulatedFlows {
		s.publishModelled(fmt.Sprint("flow", i))
	}
	s.work()
	s.checkCounts()
	return s.check(s.rig)
}

// stopJustBeforeATime leaves the engine with runs written ahead, where a change must take them back.
func (s *simulation) stopJustBeforeATime() {
	if next := s.work(); next < s.now().Add(time.Hour) && next-200 > s.now() {
		s.runTo(next - 200)
	}
}

func (s *simulation) randomRule() schedule.Rule {
	clock := pick(s, "00:00", "01:30", "02:30", "09:00", "23:45")
	return pick(s,
		schedule.Rule{Kind: "minutes", Every: new(pick(s, 10, 15, 30, 50))},
		schedule.Rule{Kind: "minutes", Every: new(20)},
		schedule.Rule{Kind: "hours", Every: new(pick(s, 1, 2, 7)), Minute: pick(s, 0, 30)},
		schedule.Rule{Kind: "days", Every: new(pick(s, 1, 3)), Time: clock},
		schedule.Rule{Kind: "months", Days: []int{1, -1}, Time: clock},
		schedule.Rule{Kind: "days", Times: []string{clock, "02:00", "03:00", "13:00"}, Months: pick(s, nil, []string{"mar", "oct", "nov"})},
		schedule.Rule{Kind: "years", Months: []string{"jan", "mar", "oct", "nov"}, Days: []int{1, 2, 14, 28, -1}, Times: []string{clock, "12:00"}},
		schedule.Rule{Kind: "rrule", Start: "1997-09-02 " + clock, Expr: pick(s,
			"FREQ=MINUTELY;INTERVAL=20", "FREQ=MINUTELY;INTERVAL=70", "FREQ=DAILY;BYHOUR=1,2,3,10,11;BYMINUTE=0,30;BYSETPOS=1,3,4,5,-2,-1")},
		schedule.Rule{Kind: "interval", Period: pick(s, "45m", "2h")},
		schedule.Rule{Kind: "interval", Period: "35m", Start: "2026-12-01T08:00"},
		schedule.Rule{Kind: "once", In: pick(s, "0m", "10m")},
		schedule.Rule{Kind: "cron", Expr: pick(s, "*/15 * * * *", "0,30 8-18 * * MON-FRI", "30 2 * * *")},
	)
}

func (s *simulation) publishRandom(slug string) {
	var triggers []schedule.Trigger
	for i := range pick(s, 0, 1, 1, 1, 2, 2) {
		trigger := schedule.Trigger{
			ID: fmt.Sprint(slug, "-", i), Timezone: pick(s, "UTC", "America/New_York", "Australia/Lord_Howe"),
			Missed: pick(s, "skip", "latest", "all"), Overlap: pick(s, "skip", "allow", "wait", "queue", "replace"),
			Grace: pick(s, "", "20m"), Jitter: pick(s, "", "", "", "2m"), DSTGap: pick(s, "shift", "skip"),
			NonBusinessDay: pick(s, "run", "run", "skip"),
		}
		for range pick(s, 1, 1, 2) {
			trigger.Rules = append(trigger.Rules, s.randomRule())
		}
		triggers = append(triggers, trigger)
	}
	s.publishModelled(slug, triggers...)
}

func (s *simulation) publishModelled(slug string, triggers ...schedule.Trigger) {
	s.retag(slug)
	s.publishTriggers(slug, triggers...)
	s.must(s.published(slug, triggers, s.now()))
}

func (s *simulation) pauseRandom(slug string) {
	pause := pick(s, ledger.Pause{}, ledger.Pause{}, ledger.Pause{Until: ledger.Forever}, ledger.Pause{Until: s.now().Add(s.upTo(2 * time.Hour))})
	scope := pick(s, everything, slug, slug+"-0")
	if scope == everything && pause.Until == ledger.Forever {
		pause.Until = s.now().Add(s.upTo(5 * time.Hour))
	}
	s.change(slug, func(c *Change, row *store.Flow) error {
		var err error
		switch scope {
		case everything:
			err = c.PauseEverything(pause)
		case slug:
			err = c.PauseFlow(row, pause)
		default:
			err = c.PauseTrigger(row, scope, pause)
		}
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		s.paused(scope, s.now(), pause.Until)
		return err
	})
}

func (s *simulation) outage(string) {
	from := s.now()
	s.down(s.upTo(pick(s, 30*time.Second, 2*time.Hour, 48*time.Hour, 150*24*time.Hour)))
	s.away = append(s.away, span{from, s.now()})
	s.unable = append(s.unable, span{from, s.now()})
}

func (s *simulation) fullDisk(string) {
	from := s.now()
	s.stall(time.Second + s.upTo(pick(s, time.Minute, time.Hour)))
	s.away = append(s.away, span{from, s.now()})
	s.unable = append(s.unable, span{from, s.now()})
}

// crashMidStart dies after one turn at a planned time, with nothing stored of what that started.
func (s *simulation) crashMidStart(slug string) {
	if next := s.work(); next < s.now().Add(time.Hour) {
		s.clock.Store(int64(next))
		_, _ = s.engine.turn(s.t.Context())
		s.quiet()
	}
	s.outage(slug)
}

func (s *simulation) suspend(string) {
	from := s.now()
	s.clock.Add(s.upTo(pick(s, time.Minute, 3*time.Hour)).Milliseconds())
	s.away = append(s.away, span{from, s.now()})
}

// wrongClock jumps ahead, lets the engine believe it for a while, and is corrected.
func (s *simulation) wrongClock(string) {
	right := s.now()
	if s.pauseEndsWithin(right, right.Add(4*time.Hour)) {
		return // a resume on a wrong clock moves anchors, which the model does not follow
	}
	s.clock.Add((time.Minute + s.upTo(3*time.Hour)).Milliseconds())
	s.runFor(s.upTo(30 * time.Minute))
	s.wrong = append(s.wrong, span{right, s.now()})
	s.clock.Store(int64(right))
	s.work()
}

func (s *simulation) dropFirstRecord() {
	s.must(s.store.WriteAsEngine(s.t.Context(), func(tx *store.EngineTx) error {
		return tx.DeleteRuns([]int64{s.ledger(s.triggers()[0])[0].ID})
	}))
}
