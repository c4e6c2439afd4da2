// Package app opens and starts a Belfry. Its use cases, which pages, the API and the CLI all call,
// are in the packages below it, one for each subject.
package app

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"time"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/account"
	"belfry/internal/app/addresses"
	"belfry/internal/app/authoring"
	"belfry/internal/app/calendars"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/app/usecase"
	"belfry/internal/app/values"
	"belfry/internal/app/webhooks"
	"belfry/internal/calendar"
	"belfry/internal/capacity"
	"belfry/internal/connection"
	"belfry/internal/engine"
	"belfry/internal/ledger"
	"belfry/internal/outbound"
	"belfry/internal/removal"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/trigger/kinds"
	"belfry/internal/upkeep"
	"belfry/internal/vault"
	"belfry/internal/version"
)

// Config is how a server is set up. Only DataDir is required.
type Config struct {
	DataDir string
	// DatabaseURL names a PostgreSQL database to use in place of SQLite.
	DatabaseURL string
	// Existing refuses to make a new database.
	Existing bool
	// Paused pauses everything before anything fires.
	Paused bool
	// MinInterval is the shortest gap that a published rule may have.
	MinInterval time.Duration
	NoCommands  bool
	Role        ServerRole
	// Name tells this server from other replicas; by default it is the host's.
	Name string
	// MaxRuns is how many runs this server works on at once.
	MaxRuns int
	// MaxMemory is the bytes that it stays within. Runs may hold half, as garbage takes the rest.
	MaxMemory int
	StopGrace time.Duration

	// BaseURL is where people reach Belfry, for links in alerts.
	BaseURL string
	// Guard says which addresses steps and channels may reach.
	Guard outbound.Guard
	// SecretKey stands in for the key in the data folder. With ResetSecretKey, a key that does not
	// fit is taken all the same, and what the old one encrypted is deleted.
	SecretKey      string
	ResetSecretKey bool

	Log *slog.Logger
	// Now replaces the clock, for tests.
	Now func() time.Time
}

// A ServerRole is what one replica does.
type ServerRole string

// The server roles. A web server fires and runs nothing, and a worker serves no pages.
const (
	RoleAll    ServerRole = "all"
	RoleWeb    ServerRole = "web"
	RoleWorker ServerRole = store.WorkerRole
)

// An App is one open Belfry.
type App struct {
	usecase.Base
	Accounts  *account.Service
	Flows     *authoring.Service
	Webhooks  *webhooks.Service
	Addresses *addresses.Service
	Control   *control.Service
	History   *history.Service
	Calendars *calendars.Service
	Settings  *settings.Service
	Values    *values.Service

	config Config
	log    *slog.Logger
	store  *store.Store
	runner *runner.Runner
	spool  *capacity.Spool
	engine *engine.Engine
	vault  *vault.Vault
	alerts *alert.Service
	keeper *upkeep.Keeper
	// removals is the jobs on other hosts that are yet to be ended.
	removals *removal.Service

	stop    context.CancelFunc
	running sync.WaitGroup
	unlock  func() error
}

// Open opens the data for use cases, and fires nothing. It works beside a running server.
// It does not ask for the secret key, so it can neither store nor read secrets.
func Open(ctx context.Context, config Config) (*App, error) {
	host, _ := os.Hostname() // a nameless server still works
	config.Name = cmp.Or(config.Name, host)
	config.Role = cmp.Or(config.Role, RoleAll)
	a := &App{config: config, log: cmp.Or(config.Log, slog.New(slog.DiscardHandler))}
	var err error
	if a.store, err = openStore(ctx, config); err != nil {
		return nil, err
	}
	a.Base = usecase.NewBase(a.store)
	a.vault = vault.New(a.store, config.Guard)
	a.alerts = alert.New(alert.Config{Store: a.store, Notify: a.vault.Notify, BaseURL: config.BaseURL, Log: a.log})
	a.keeper = &upkeep.Keeper{Store: a.store, Log: a.log, Tell: a.alerts.TellOfDisk}
	a.spool = capacity.NewSpool(filepath.Join(config.DataDir, "spool"))
	a.spool.DiskIsShort = func() bool { return upkeep.DiskIsShort(config.DataDir) }
	a.removals = removal.New(a.store, func(ctx context.Context, name string) (*connection.Use, error) {
		// Whoever wrote the job, it was allowed to start.
		return a.vault.UseConnectionIf(ctx, name, func(*store.Connection) error { return nil })
	}, a.log)
	a.runner = runner.New(runner.Config{
		Now: a.store.Now, Guard: config.Guard, NoCommands: config.NoCommands, Sockets: config.connections(),
		Memory: config.MaxMemory / 2, Spool: a.spool, Connections: a.vault.UseConnection, BaseURL: config.BaseURL,
		Calendars: func(ctx context.Context) func(string) (*calendar.Calendar, bool) {
			return a.engine.Calendars(a.store.Read(ctx))
		},
		Variables: a.readVariables, State: a.readState, StateSize: a.readStateSize, RemoveLater: a.removals.Add,
		Secrets: a.vault.Secrets, Strays: a.vault.Strays, Box: a.vault.Box(), Notify: a.vault.Notify,
	})
	a.engine = engine.New(engine.Config{
		Store: a.store, Runner: a.runner, Kinds: kinds.All, Log: a.log, Observers: a.observers(),
		Name: config.Name, Role: string(config.Role), Version: version.String(), PagesOnly: config.Role == RoleWeb,
		Capacity: config.MaxRuns, StopGrace: config.StopGrace, QueueSizes: a.runner.QueueSizes(),
		MarksDir: filepath.Join(config.DataDir, marksFolder),
	})
	a.addServices()
	return a, nil
}

func (a *App) addServices() {
	parts := usecase.Parts{
		Store: a.store, Engine: a.engine, Runner: a.runner, Vault: a.vault, Alerts: a.alerts, Log: a.log,
		Server: usecase.Server{
			Name: a.config.Name, BaseURL: a.config.BaseURL, PagesOnly: a.config.Role == RoleWeb,
			MinInterval: a.config.MinInterval, NoCommands: a.config.NoCommands, Guard: a.config.Guard,
		},
	}
	a.Accounts = account.New(parts)
	a.Calendars = calendars.New(parts)
	a.Settings = settings.New(parts)
	a.Flows = authoring.New(parts)
	a.Addresses = addresses.New(parts, a.Flows)
	a.Values = values.New(parts, a.Flows)
	a.Webhooks = webhooks.New(parts, a.Flows, a.Addresses, a.keeper.Last)
	a.History = history.New(parts, a.Flows)
	a.Control = control.New(parts, a.Flows, a.History)
}

// observers are told of outcomes inside the transaction that stores them.
func (a *App) observers() []engine.Observer {
	return []engine.Observer{
		history.Tallier{Now: a.Instant},
		a.alerts,
		a.keeper,
	}
}

// background is the work that runs on every server from Start until Close.
func (a *App) background() []func(context.Context) {
	return []func(context.Context){
		a.engine.Run,
		a.alerts.Run,
		a.keeper.Run,
		a.removeJobs,
		a.Settings.KeepHeartbeat,
		a.Settings.FollowStepSettings,
		a.Accounts.TrimAuditLog,
		a.Webhooks.KeepRefusals,
		func(ctx context.Context) { upkeep.Run(ctx, a.store, a.log) },
	}
}

// removeJobs is left to the servers that run steps, as only those need a way to the hosts.
func (a *App) removeJobs(ctx context.Context) {
	if a.config.Role != RoleWeb {
		a.removals.Run(ctx)
	}
}

// Start is Open for a server: it claims the data folder, and fires schedules until Close.
func Start(ctx context.Context, config Config) (*App, error) {
	unlock, err := claimDataDir(config)
	if err != nil {
		return nil, err
	}
	a, err := Open(ctx, config)
	if err != nil {
		_ = unlock()
		return nil, err
	}
	a.unlock = unlock
	if err := a.prepareSteps(store.WithReserve(ctx)); err != nil {
		_ = a.Close()
		return nil, err
	}
	if err := markDataDir(config); err != nil {
		_ = a.Close()
		return nil, err
	}
	if config.Paused {
		if err := a.startPaused(ctx); err != nil {
			_ = a.Close()
			return nil, err
		}
	}
	if err := a.engine.AdoptHolidayData(ctx); err != nil {
		_ = a.Close()
		return nil, err
	}
	ctx, a.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, service := range a.background() {
		a.running.Go(func() { service(ctx) })
	}
	return a, nil
}

// Close lets running steps finish, stores their results and releases the data.
func (a *App) Close() error {
	if a.stop != nil {
		a.stop()
		a.running.Wait()
	}
	a.runner.Close()
	a.vault.Close()
	if a.unlock != nil {
		defer func() { _ = a.unlock() }() // the process's end releases it too
	}
	return a.store.Close()
}

func (a *App) startPaused(ctx context.Context) error {
	if pause, err := a.GlobalPause(ctx); err != nil || pause.Until == ledger.Forever {
		return err
	}
	return a.Control.PauseAll(ctx, access.CommandLine, control.PauseRequest{Note: "Started with --paused"})
}

// prepareSteps has what steps need in place before any runs.
func (a *App) prepareSteps(ctx context.Context) error {
	if err := a.vault.Unlock(ctx, a.config.SecretKey, a.config.DataDir, a.config.ResetSecretKey); err != nil {
		return err
	}
	if a.store.Shared() {
		a.spool.Tidy(time.Hour) // another replica may be using the folder
	} else {
		a.spool.Tidy(0)
	}
	return a.Settings.LoadStepSettings(ctx)
}

// connections keeps requests in flight from taking all the room for runs, however many hosts hang.
func (c Config) connections() int {
	const forParallelSteps = 64
	return max(cmp.Or(c.MaxRuns, engine.DefaultCapacity)*3/4, forParallelSteps)
}
