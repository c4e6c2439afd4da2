package usecase

import (
	"log/slog"
	"time"

	"belfry/internal/alert"
	"belfry/internal/engine"
	"belfry/internal/outbound"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// Parts is what an open Belfry is made of. Each service keeps those that it needs, out of its callers' reach.
type Parts struct {
	Store  *store.Store
	Engine *engine.Engine
	Runner *runner.Runner
	Vault  *vault.Vault
	Alerts *alert.Service
	Log    *slog.Logger
	Server Server
}

// Server is how this server was started, as far as use cases go by it.
type Server struct {
	Name    string
	BaseURL string
	// PagesOnly is for a server that neither fires nor runs anything.
	PagesOnly   bool
	MinInterval time.Duration
	NoCommands  bool
	Guard       outbound.Guard
}
