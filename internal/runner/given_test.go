package runner_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belfry/internal/runner"
)

// An impatientSeat cancels its run as soon as that has to wait.
type impatientSeat struct {
	runner.Seat
	cancel  context.CancelCauseFunc
	unbegun bool
}

func (s *impatientSeat) Yield(_ string, unbegun bool) {
	s.unbegun = unbegun
	s.cancel(runner.ErrShutdown)
}

func TestWhatAStuckFlowWasGivenKeepsOnlyItsOwnRunsWaiting(t *testing.T) {
	text := func(size int) string { return `"` + strings.Repeat("x", size) + `"` }
	for name, c := range map[string]struct {
		read string
		size int
		give func(r *rig, value string)
	}{
		"a small input": {"$.trigger", 10_000, func(r *rig, value string) { r.job.Fire.Input = value }},
		"a large input": {"$.trigger", 100_000, func(r *rig, value string) {
			r.job.UnreadInput = &runner.UnreadInput{Bytes: len(value), Read: func(context.Context) (string, string, error) { return value, "", nil }}
		}},
		"a state": {"$.state.seen", 100_000, func(r *rig, value string) {
			r.withState(new(stateOf(1, "seen", value)))
			r.config.StateSize = func(context.Context, int64) (int, error) { return len(value), nil }
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, ` [{id: use, http: {url: "URL/held?size={{ len(`+c.read+`) }}"}}]`)
			c.give(r, text(c.size))
			r.config.Memory = 40 * c.size
			var others []string
			r.routes["/held"] = func(http.ResponseWriter, *http.Request) {
				if others != nil {
					return
				}
				others = []string{}
				for _, flow := range []int64{r.job.Flow, r.job.Flow + 1} {
					others = append(others, r.runBeside(flow))
				}
			}
			r.expect(r.run(runner.Orderly), runner.Succeeded, "")
			r.same(fmt.Sprint(others, r.runner.MemoryUsed()), "[waiting, unbegun: true succeeded, unbegun: false] 0")
		})
	}
}

// runBeside runs the rig's program once more as a flow's, until it has to wait.
func (r *rig) runBeside(flow int64) string {
	ctx, cancel := context.WithCancelCause(r.ctx)
	defer cancel(nil)
	seat := &impatientSeat{cancel: cancel}
	job := r.job
	job.Flow = flow
	job.Seat = seat
	result := r.runner.Run(ctx, r.program, job, &journal{stored: map[int][]byte{}})
	return fmt.Sprintf("%s, unbegun: %t", result.Status, seat.unbegun)
}
