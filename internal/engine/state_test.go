package engine

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"belfry/internal/flowstate"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

func countIn(state flowstate.State) int {
	count, _ := strconv.Atoi(string(state.Entries["count"].Shown)) // it is 0 at first
	return count
}

// countOneMore is what a run remembers that adds 1 to its flow's count, as that is now.
func (r *rig) countOneMore(job runner.Job) *flowstate.Write {
	if r.counts == nil || !r.counts(job.Flow) {
		return nil
	}
	state, err := r.store.Read(r.t.Context()).FlowState(job.Flow)
	if err != nil {
		r.t.Error(err)
	}
	count := flowstate.Value{Shown: json.RawMessage(strconv.Itoa(countIn(state) + 1))}
	return &flowstate.Write{Values: map[string]flowstate.Value{"count": count}, Read: []string{"count"}, Seen: state.Revision}
}

func (r *rig) count(flowID int64) int {
	state, err := r.store.Read(r.t.Context()).FlowState(flowID)
	r.must(err)
	return countIn(state)
}

// checkCounts holds each flow's count to its runs that succeeded and do not say that their state was refused.
func (s *simulation) checkCounts() {
	kept := map[int64]int{}
	for _, e := range s.effects {
		run, err := s.store.Read(s.t.Context()).Run(e.run, ledger.Forever)
		if err == nil && run.Status == ledger.Succeeded && !strings.Contains(run.Reason, flowstate.NotKept) {
			kept[run.FlowID]++
		}
	}
	for _, id := range s.flows {
		if s.counts(id) && s.count(id) != kept[id] {
			s.fail("flow %d has counted to %d, and %d of its runs say that they counted", id, s.count(id), kept[id])
		}
	}
}

func TestEachQueuedRunSeesWhatTheOneBeforeRemembered(t *testing.T) {
	eachRig(t, "2027-01-01T08:59:30Z", func(r *rig) {
		r.counts = func(int64) bool { return true }
		r.runsTake(90 * time.Second)
		r.publish("overlap: queue, rules: [{kind: minutes}]")
		r.runTo(at("2027-01-01T09:06:00Z"))
		if got := r.count(r.flows[0]); got != 4 {
			t.Errorf("four runs counted to %d", got)
		}
	})
}

func TestARunWhoseStateIsYetToBeStoredIsStillInTheWay(t *testing.T) {
	r := newRig(t, store.Options{Dir: t.TempDir()}, at("2027-01-01T08:59:30Z"))
	r.counts = func(int64) bool { return true }
	r.runsTake(time.Minute)
	r.publish("overlap: queue, rules: [{kind: minutes}]")
	r.runTo(at("2027-01-01T09:00:30Z"))
	// The first run ends as the second is due, and the loop looks before the committer has stored anything.
	r.clock.Store(int64(at("2027-01-01T09:01:00Z")))
	r.quiet()
	_, err := r.engine.turn(t.Context())
	r.must(err)
	r.quiet()
	r.runTo(at("2027-01-01T09:02:30Z"))
	if got := r.count(r.flows[0]); got != 2 {
		t.Errorf("two runs counted to %d", got)
	}
}
