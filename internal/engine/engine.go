// Package engine gives every request for a run its one record, and starts the runs.
//
// Requests come from a trigger's timetable (update.go) or are submitted (submit.go). Either way an admission, which is
// pure, decides on them (admit.go), and a Change writes the result (ledger.go). Runs are on disk before
// the pool starts them, and their results return through the committer.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Config is what an Engine works with. Store, Runner and Kinds are required.
type Config struct {
	Store     *store.Store
	Runner    Runner
	Kinds     trigger.Kinds
	Observers []Observer
	Log       *slog.Logger

	// Name, Role and Version describe this server to the others.
	Name, Role, Version string
	// PagesOnly is for a server that neither fires nor runs anything.
	PagesOnly bool
	// Capacity is how many runs this server works on at once; more wait as queued.
	Capacity int
	// QueueSizes says, for each queue that has a limit, how many of its steps this server does at once.
	// Among replicas, it claims no run from a queue that it has filled, so such runs go to those with room.
	QueueSizes map[string]func() int
	// StopGrace is how long steps in flight may take once the server is stopping.
	StopGrace time.Duration
	// MarksDir is the folder for this server's marks. Without one, a crash leaves as much doubt as a power cut.
	MarksDir string
}

// Defaults for Config.
const (
	DefaultCapacity  = 10_000
	DefaultStopGrace = 30 * time.Second
)

// Runner walks a run's steps.
type Runner interface {
	Run(context.Context, *runner.Program, runner.Job, runner.Journal) runner.Result
	// Expect is told ahead of a run that a trigger will start at a time on the machine's own clock.
	Expect(program *runner.Program, trigger string, at time.Time)
}

// An Observer is shown rows as they reach their outcome, inside the transaction that stores them.
// When further times join a row, it is shown a copy that spans and counts only those.
// It reads before it writes: after a store.ErrDamaged it is shown the rows again, in parts.
type Observer interface {
	Observe(tx *store.Tx, ended []*store.Run) error
}

// An Engine fires the schedules of one store. Any number may share a PostgreSQL database.
type Engine struct {
	config    Config
	store     *store.Store
	log       *slog.Logger
	catalog   *catalog
	pool      *pool
	active    *activeRuns
	committer *committer
	bundler   bundler
	marker    atomic.Pointer[marker]
	intake    *intake[*submission]
	pings     *intake[*heardPing]
	ahead     *writeAhead
	lease     *lease
	health    health
	followed  followedFlows

	// write is the store's, except where the simulation makes commits fail.
	write func(context.Context, func(*store.EngineTx) error) error

	// installation makes run keys differ from those of any other Belfry.
	installation string
	upSince      ledger.Millis
	// deafAt is the last ledger.Millis at which this server may have lost a ping.
	deafAt   atomic.Int64
	woken    chan struct{}
	stopping chan struct{}
	// notice ends when it is time for steps that clean up to do so.
	notice     context.Context
	giveNotice context.CancelCauseFunc
	loop       loopState
}

// New returns an Engine that can make changes. It fires nothing until Run.
func New(config Config) *Engine {
	config.Capacity = cmp.Or(config.Capacity, DefaultCapacity)
	config.StopGrace = cmp.Or(config.StopGrace, DefaultStopGrace)
	e := &Engine{
		config:   config,
		store:    config.Store,
		log:      cmp.Or(config.Log, slog.New(slog.DiscardHandler)),
		catalog:  newCatalog(),
		active:   newActiveRuns(),
		ahead:    &writeAhead{},
		lease:    newLease(config.Store, time.Now),
		write:    config.Store.WriteAsEngine,
		upSince:  ledger.At(config.Store.Now()),
		woken:    make(chan struct{}, 1),
		stopping: make(chan struct{}),
	}
	e.notice, e.giveNotice = context.WithCancelCause(context.Background())
	e.pool = &pool{work: e.execute, hungry: e.wake}
	e.committer = e.newCommitter()
	e.intake = &intake[*submission]{store: e.storeSubmissions}
	e.pings = &intake[*heardPing]{store: e.storePings}
	return e
}

// Run fires schedules until ctx ends, then lets steps in flight finish and stores their results.
// It rides out a failing database, which Health reports.
func (e *Engine) Run(ctx context.Context) {
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	var services sync.WaitGroup
	services.Go(func() { e.committer.run(background) })
	if e.store.Shared() {
		services.Go(func() { e.keepLease(background) })
		services.Go(func() { e.keepListening(background) })
	}
	e.keepTurning(ctx)
	e.handBackHolds(background)
	e.drain(background)
	stop()
	services.Wait()
	e.leave(context.WithoutCancel(ctx))
}

func (e *Engine) now() ledger.Millis { return ledger.At(e.store.Now()) }

func (e *Engine) wake() { signal(e.woken) }

// signal leaves a token in a channel of one, so that any number of signals wake its reader once.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep waits for d, for a signal on early, or for ctx to end, and reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-early:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// backoff is the delay after another failure in a row.
func backoff(last time.Duration) time.Duration {
	return min(max(2*last, 50*time.Millisecond), time.Second)
}
