package engine

import (
	"context"
	"errors"
	"testing"
	"time"

	"belfry/internal/runner"
	"belfry/internal/store"
)

// A commitLog is a committer with a record of what it did.
type commitLog struct {
	*committer
	starting bool
	// failures is how many commits are yet to fail.
	failures int
	stored   [][]*progress
	reports  []error
	released []*execution
}

func newCommitLog() *commitLog {
	l := &commitLog{}
	l.committer = &committer{
		store: func(_ context.Context, group []*progress) error {
			if l.failures > 0 {
				l.failures--
				return errInjected
			}
			l.stored = append(l.stored, group)
			return nil
		},
		burstStarting: func() bool { return l.starting },
		report:        func(err error) { l.reports = append(l.reports, err) },
		release:       func(over []*execution) { l.released = append(l.released, over...) },
		kicked:        make(chan struct{}, 1),
	}
	return l
}

func (l *commitLog) begun() *execution {
	x := new(Engine).newExecution(&store.Run{}, &version{})
	l.begin(x, 1)
	return x
}

func (l *commitLog) ended() *execution {
	x := l.begun()
	l.end(x, runner.Result{Status: runner.Succeeded}, 2)
	return x
}

// after is the group that is due so long after the first of the lingering runs came.
func (l *commitLog) after(d time.Duration) []*progress {
	group, _ := l.nextGroup(l.lingerStart.Add(d))
	return group
}

func TestAQuickRunIsStoredOnceWithTheLastStateOfEachStep(t *testing.T) {
	l := newCommitLog()
	x := l.begun()
	l.note(x, runner.Record{Status: runner.Running})
	l.note(x, runner.Record{Status: runner.Succeeded})
	l.end(x, runner.Result{Status: runner.Succeeded}, 2)
	if len(l.after(linger-1)) > 0 {
		t.Fatal("it did not linger")
	}
	group := l.after(linger)
	if len(group) != 1 || !group[0].run.Finished() || len(group[0].records) != 1 || group[0].records[0].Status != runner.Succeeded {
		t.Errorf("the group is %+v", group)
	}
}

func TestResultsAreStoredInGroupsOfALimitedSize(t *testing.T) {
	l := newCommitLog()
	for range commitSize + 1 {
		l.ended()
	}
	for _, want := range []int{commitSize, 1, 0} {
		if got := len(l.after(linger)); got != want {
			t.Errorf("a group of %d, want %d", got, want)
		}
	}
}

func TestResultsGiveWayToABurstForAWhileButASyncDoesNot(t *testing.T) {
	l := newCommitLog()
	l.starting = true
	ended := l.ended()
	syncing := l.begun()
	l.sync(syncing)
	if group := l.after(longestDeferral - 1); len(group) != 1 || group[0].of != syncing {
		t.Errorf("during the burst the group is %+v", group)
	}
	if group := l.after(longestDeferral); len(group) != 1 || group[0].of != ended {
		t.Errorf("after the deferral the group is %+v", group)
	}
}

func TestASyncIsAnsweredOnlyOnceTheDatabaseAcceptsIt(t *testing.T) {
	l := newCommitLog()
	stored := l.sync(l.ended())
	group := l.after(0)
	l.failures = 2
	if l.commit(t.Context(), group) == nil || len(stored) > 0 || len(l.released) > 0 {
		t.Fatal("a failed commit was taken for a success")
	}
	l.commitUntilStored(t.Context(), group)
	if err := <-stored; err != nil || len(l.released) != 1 || len(l.reports) != 2 || l.reports[1] != nil {
		t.Errorf("%d were released, after reports of %v: %v", len(l.released), l.reports, err)
	}
}

func TestNothingIsStoredForAnAbandonedRun(t *testing.T) {
	l := newCommitLog()
	x := l.ended()
	group := l.after(linger)
	l.abandon(x)
	l.commitUntilStored(t.Context(), group)
	if err := <-l.sync(x); !errors.Is(err, errAbandoned) || len(l.stored) > 0 {
		t.Errorf("%d groups were stored, and a sync gave %v", len(l.stored), err)
	}
}

func TestARunThatIsNoLongerOursIsStopped(t *testing.T) {
	l := newCommitLog()
	l.store = func(_ context.Context, group []*progress) error {
		group[0].lost = true
		return nil
	}
	x := l.begun()
	stored := l.sync(x)
	l.commitUntilStored(t.Context(), l.after(0))
	if err := <-stored; !errors.Is(err, errAbandoned) || x.ctx.Err() == nil || len(l.released) != 1 {
		t.Errorf("the sync gave %v, and %d were released", err, len(l.released))
	}
}
