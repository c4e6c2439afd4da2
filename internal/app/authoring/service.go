// Package authoring is making flows: drafts, trials, publishing, versions, files and imports.
package authoring

import (
	"belfry/internal/app/settings"
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store  *store.Store
	engine *engine.Engine
	vault  *vault.Vault
	config usecase.Server
	// settings adds the connection that a pasted command asks for.
	settings *settings.Service
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts) *Service {
	return &Service{
		Base:   usecase.NewBase(parts.Store),
		store:  parts.Store,
		engine: parts.Engine,
		vault:  parts.Vault,
		config: parts.Server,

		settings: settings.New(parts),
	}
}
