// Package control sets published flows going and stops them: running now, rerunning, resuming, backfilling, canceling and pausing.
package control

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/app/authoring"
	"belfry/internal/app/history"
	"belfry/internal/app/usecase"
	"belfry/internal/engine"
	"belfry/internal/store"
	"belfry/internal/vault"
)

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store   *store.Store
	engine  *engine.Engine
	vault   *vault.Vault
	flows   *authoring.Service
	history *history.Service
	// versions holds, by ID, some that were run by hand. A version's document never changes.
	versions *lru.Cache[int64, authoring.StoredVersion]
}

const cachedVersions = 64

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service, history *history.Service) *Service {
	versions, _ := lru.New[int64, authoring.StoredVersion](cachedVersions) // The only error is a size below 1.
	return &Service{
		Base:     usecase.NewBase(parts.Store),
		store:    parts.Store,
		engine:   parts.Engine,
		vault:    parts.Vault,
		flows:    flows,
		history:  history,
		versions: versions,
	}
}
