// Package settings is what admins set up: secrets, channels, alerts, the heartbeat and the defaults.
package settings

import (
	"log/slog"

	"belfry/internal/alert"
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/runner"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store  *store.Store
	engine *engine.Engine
	vault  *vault.Vault
	alerts *alert.Service
	runner *runner.Runner
	log    *slog.Logger
	config usecase.Server
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts) *Service {
	return &Service{
		Base:   usecase.NewBase(parts.Store),
		store:  parts.Store,
		engine: parts.Engine,
		vault:  parts.Vault,
		alerts: parts.Alerts,
		runner: parts.Runner,
		log:    parts.Log,
		config: parts.Server,
	}
}
