package engine

import (
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/internal/trigger"
	"belfry/internal/trigger/webhook"
)

const (
	hookFlow    = "flow0"
	hookTrigger = hookFlow + "-0"
)

// A deliverySimulation sends deliveries to one webhook between random events.
type deliverySimulation struct {
	*simulation
	// answers is the run that each delivery was told of, by its number.
	answers []int64
}

func TestSimulationRunsEachDeliveryOnceAndNoneWhileStopped(t *testing.T) {
	for seed := *simulationFirst; seed < *simulationFirst+*simulationSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
				s := &deliverySimulation{simulation: newSimulation(t, options, seed)}
				s.triggersByID[hookTrigger] = &modelTrigger{flow: hookFlow}
				s.began = s.checkNotStopped
				s.play(*simulationEvents / 2)
				for _, broken := range s.broken {
					t.Error(broken)
				}
			})
		})
	}
}

func (s *deliverySimulation) play(events int) {
	s.publishHook(hookFlow)
	for range events {
		s.deliver()
		pick(s.simulation, s.publishHook, s.pauseRandom, s.freezeRandom, s.outage, s.fullDisk)(hookFlow)
		s.deliver()
		s.runFor(s.upTo(50 * time.Minute))
	}
	s.resumeHook()
	s.runFor(14 * 24 * time.Hour)
	s.checkDeliveries()
}

func (s *deliverySimulation) publishHook(slug string) {
	s.retag(slug)
	common := flow.Schedule{ID: hookTrigger, Overlap: pick(s.simulation, "", "queue")}
	s.publishOfAnyKind(slug, []flow.Trigger{{Schedule: common, Spec: &webhook.Webhook{}}})
}

func (s *deliverySimulation) resumeHook() {
	s.change(hookFlow, func(c *Change, row *store.Flow) error {
		s.paused(hookFlow, s.now(), 0)
		s.paused(hookTrigger, s.now(), 0)
		return errors.Join(c.PauseFlow(row, ledger.Pause{}), c.PauseTrigger(row, hookTrigger, ledger.Pause{}))
	})
}

// deliver sends a new delivery or an old one, and tries again until it has an answer.
func (s *deliverySimulation) deliver() {
	number := min(s.random.IntN(3*len(s.answers)+1), len(s.answers))
	request := trigger.Request{Input: strconv.Itoa(number), Key: strconv.Itoa(number)}
	batch := trigger.Batch{FlowID: s.flows[0], Trigger: hookTrigger, Source: webhook.Kind.Source(), Requests: []trigger.Request{request}}
	receipts, err := s.engine.Submit(s.t.Context(), batch)
	for errors.Is(err, errInjected) {
		receipts, err = s.engine.Submit(s.t.Context(), batch)
	}
	s.must(err)
	s.quiet() // its run may be starting, and reads the model
	if number == len(s.answers) {
		s.answers = append(s.answers, receipts[0].Row.ID)
	}
	if receipts[0].Row.ID != s.answers[number] {
		s.fail("delivery %d got run %d, and then %d", number, s.answers[number], receipts[0].Row.ID)
	}
}

func (s *deliverySimulation) checkNotStopped(e *effect, _ []*effect) {
	if paused, _ := s.pauseOver(hookTrigger, e.at, e.at); paused || s.surelyFrozen(hookTrigger, e.at) {
		s.fail("delivery %s began during a pause or a freeze, at %v", e.Input, e.at.Time())
	}
}

// checkDeliveries allows a run that a crash cut off to have had no effect, as its row says so.
func (s *deliverySimulation) checkDeliveries() {
	effects := map[string]int{}
	for _, e := range s.effects {
		effects[e.Input]++
	}
	for number, id := range s.answers {
		row, err := s.store.Read(s.t.Context()).Run(id, s.now())
		s.must(err)
		acted := effects[strconv.Itoa(number)]
		if (row.Status != ledger.Succeeded || acted != 1) && (row.Status != ledger.Interrupted || acted > 1) {
			s.fail("delivery %d is %s, and acted %d times", number, row.Status, acted)
		}
	}
}
