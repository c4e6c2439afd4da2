package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"math"
	"runtime/debug"
	"time"

	"belfry/internal/calendar"
	"belfry/internal/capacity"
	"belfry/internal/connection"
	"belfry/internal/flowstate"
	"belfry/internal/notify"
	"belfry/internal/outbound"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// DefaultCommandLimit is how many commands run at once unless a setting says otherwise.
const DefaultCommandLimit = 64

const defaultMemory = 1 << 30

// Config is what a Runner needs of the server. Every field may be left out.
type Config struct {
	Now        func() time.Time
	Guard      outbound.Guard
	NoCommands bool
	// BaseURL is what $.run.url starts with.
	BaseURL string
	// Memory is how many bytes the outputs that runs hold may take.
	Memory int
	// Spool is where large answers wait for it.
	Spool *capacity.Spool
	// Sockets is how many its requests may have open, if that is fewer than the machine allows.
	Sockets int
	// Secrets returns those of the named secrets that exist. Box must be set with it.
	Secrets func(ctx context.Context, version int64, names []string) (map[string]string, error)
	Box     *secret.Box
	// Variables returns the JSON of those of the named variables that exist, and State what a flow remembers.
	Variables func(ctx context.Context, names []string) (map[string]string, error)
	State     func(ctx context.Context, flow int64) (flowstate.State, error)
	// StateSize is how many bytes State would read.
	StateSize func(ctx context.Context, flow int64) (int, error)
	// Strays hides the secrets that a flow does not name. Box must be set with it too.
	Strays func() *secret.Masker
	// Calendars returns a lookup of stored calendars, for one run.
	Calendars func(ctx context.Context) func(name string) (*calendar.Calendar, bool)
	Notify    func(ctx context.Context, channel string, message notify.Message) error
	// Connections finds those that steps name.
	Connections connection.Finder
	// RemoveLater is that of step.Services.
	RemoveLater func(connection, dir string)
}

// A Runner runs any number of runs at once.
type Runner struct {
	config   Config
	services step.Services
	// queues has the slots of each queue that has a limit.
	queues map[step.Queue]*queue
	budget *capacity.Memory
	// portions shares the part of the budget that runs' inputs and states may take.
	portions *capacity.Portions
}

// New returns a Runner.
func New(config Config) *Runner {
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.Box == nil {
		config.Box = secret.NewBox(rand.Text())
	}
	memory := cmp.Or(config.Memory, defaultMemory)
	return &Runner{
		config:   config,
		queues:   map[step.Queue]*queue{step.CommandQueue: {capacity.NewSlots[int64](DefaultCommandLimit), capacity.ForCommandSlot}},
		budget:   capacity.NewMemory(memory),
		portions: capacity.NewPortions(memory - memory/4),
		services: step.Services{
			Now: config.Now, Client: config.Guard.ClientOf(cmp.Or(config.Sockets, math.MaxInt)), Notify: config.Notify,
			Connections: config.Connections, RemoveLater: config.RemoveLater, NoCommands: config.NoCommands,
		},
	}
}

// CommandLimit is how many commands may run at once.
func (r *Runner) CommandLimit() int { return r.queues[step.CommandQueue].Size() }

// QueueSizes says, for each queue that has a limit, how many of its steps may run at once.
func (r *Runner) QueueSizes() map[string]func() int {
	sizes := map[string]func() int{}
	for queue, slots := range r.queues {
		sizes[string(queue)] = slots.Size
	}
	return sizes
}

// SetCommandLimit changes CommandLimit, also for commands that are already waiting.
func (r *Runner) SetCommandLimit(limit int) { r.queues[step.CommandQueue].Resize(limit) }

// MemoryUsed is how much of Config.Memory runs hold.
func (r *Runner) MemoryUsed() int { return r.budget.Used() }

// Close drops idle connections.
func (r *Runner) Close() { r.services.Client.Close() }

// Run takes a run as far as it can go now. It returns Waiting once only waits and retry delays
// remain, or after job.Stop, and never while a step is in flight. Cancelling ctx cancels the run.
// The caller ends ctx once the result is stored, as the run's records count against Config.Memory until then.
func (r *Runner) Run(ctx context.Context, program *Program, job Job, journal Journal) Result {
	current := &run{Runner: r, ctx: ctx, program: program, job: job, journal: journal}
	current.standing.seat = job.Seat
	current.memory = &capacity.Account{Memory: r.budget}
	if r.config.Strays != nil {
		current.secretMask = r.config.Strays()
		current.mask = current.secretMask
	}
	defer current.release()
	if result, done := current.takeGiven(); !done {
		return result
	}
	if job.Unread == nil {
		current.replay()
	} else if result, done := current.replayUnread(); !done {
		return result
	}
	if job.SetAside != "" {
		current.end(Interrupted, job.SetAside)
	}
	result := current.walk()
	result.EndedAt = current.lateEnd(result.Status)
	return result
}

// recoverAsError turns a panic in a step into that step's error.
func recoverAsError(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("a step panicked", "stack", string(debug.Stack()))
		*err = fmt.Errorf("a fault in Belfry stopped this step: %v", cause)
	}
}
