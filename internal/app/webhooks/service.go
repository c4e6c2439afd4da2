// Package webhooks takes deliveries to webhook triggers, and keeps what their panels show: a sample, the queue and the refusals.
package webhooks

import (
	"log/slog"

	lru "github.com/hashicorp/golang-lru/v2"

	"belfry/internal/app/addresses"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/capacity"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/store"
	"belfry/internal/upkeep"
	"belfry/internal/vault"
)

// cachedVersions is how many versions' triggers are kept decoded.
const cachedVersions = 1024

// cachedBacklogs is how many triggers' backlogs are followed. Any other is measured afresh.
const cachedBacklogs = 10_000

// A Service holds the package's use cases.
type Service struct {
	usecase.Base
	store     *store.Store
	engine    *engine.Engine
	vault     *vault.Vault
	log       *slog.Logger
	flows     *authoring.Service
	addresses *addresses.Service

	// triggers holds those of stored versions, which never change.
	triggers *lru.Cache[int64, []flow.Trigger]
	refusals refusalCounts
	backlogs *lru.Cache[backlogKey, *backlog]
	uploads  capacity.Uploads
	// usage tells how much room the disk has.
	usage func() upkeep.Usage
}

// New returns a Service that works with these parts.
func New(parts usecase.Parts, flows *authoring.Service, addresses *addresses.Service, usage func() upkeep.Usage) *Service {
	triggers, _ := lru.New[int64, []flow.Trigger](cachedVersions) // the only error is a size below 1
	backlogs, _ := lru.New[backlogKey, *backlog](cachedBacklogs)
	return &Service{
		Base:      usecase.NewBase(parts.Store),
		store:     parts.Store,
		engine:    parts.Engine,
		vault:     parts.Vault,
		log:       parts.Log,
		flows:     flows,
		addresses: addresses,
		triggers:  triggers,
		backlogs:  backlogs,
		uploads:   capacity.NewUploads(),
		usage:     usage,
	}
}
