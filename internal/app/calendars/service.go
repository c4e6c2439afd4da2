// Package calendars keeps the calendars that triggers go by.
package calendars

import (
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/store"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store  *store.Store
	engine *engine.Engine
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts) *Service {
	return &Service{
		Base:   usecase.NewBase(parts.Store),
		store:  parts.Store,
		engine: parts.Engine,
	}
}
