// Package history reads the ledger: the lists of runs and flows, figures, metrics and the timeline. It changes nothing.
package history

import (
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/store"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store  *store.Store
	engine *engine.Engine
	flows  *authoring.Service
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service) *Service {
	return &Service{
		Base:   usecase.NewBase(parts.Store),
		store:  parts.Store,
		engine: parts.Engine,
		flows:  flows,
	}
}
