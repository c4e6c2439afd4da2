// Package control sets published flows going and stops them: running now, rerunning, resuming, backfilling, canceling and pausing.
package control

import (
	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/store"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store   *store.Store
	engine  *engine.Engine
	flows   *authoring.Service
	history *history.Service
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service, history *history.Service) *Service {
	return &Service{
		Base:    usecase.NewBase(parts.Store),
		store:   parts.Store,
		engine:  parts.Engine,
		flows:   flows,
		history: history,
	}
}
