// Package account is people and what they sign in with: users, sessions, tokens and invitations, and the audit log of what they did.
package account

import (
	"log/slog"

	"belfry/internal/app/usecase"
	"belfry/internal/store"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store *store.Store
	log   *slog.Logger
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts) *Service {
	return &Service{
		Base:  usecase.NewBase(parts.Store),
		store: parts.Store,
		log:   parts.Log,
	}
}
