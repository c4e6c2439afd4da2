// Package values is what flows read without a publish: the server's variables, and each flow's state.
package values

import (
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store *store.Store
	vault *vault.Vault
	flows *authoring.Service
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service) *Service {
	return &Service{Base: usecase.NewBase(parts.Store), store: parts.Store, vault: parts.Vault, flows: flows}
}
