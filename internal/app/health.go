package app

import (
	"context"
	"errors"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// Health says whether this server's engine is turning, and what trouble it has. It asks the database nothing.
func (a *App) Health() engine.Health { return a.engine.Health() }

// A Fault is a trigger that is set aside because its stored rows cannot be read.
type Fault struct{ Flow, Trigger, Message string }

// Faults returns the first few triggers that are set aside.
func (a *App) Faults(ctx context.Context, who auth.Actor) ([]Fault, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := a.store.Read(ctx)
	triggers, err := r.TriggersAtFault(who.Reach.Only(), 5)
	var faults []Fault
	for _, t := range triggers {
		row, err := r.FlowByID(t.FlowID)
		switch {
		case err == nil:
			faults = append(faults, Fault{row.Slug, t.Name, t.Fault})
		case !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged):
			return nil, err
		}
	}
	return faults, err
}

// A Replica is one server that is running.
type Replica struct {
	ID                int64
	Name              string
	Role              ServerRole
	Version, ZoneData string
	StartedAt, SeenAt ledger.Millis
	Running, Capacity int64
}

// Replicas returns the servers that are running, oldest first.
func (a *App) Replicas(ctx context.Context, who auth.Actor) ([]*Replica, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	rows, err := a.store.Read(ctx).Replicas()
	return usecase.Views(rows, a.replicaOf), err
}

func (a *App) replicaOf(row *store.Replica) *Replica {
	replica := &Replica{
		ID: row.ID, Name: row.Name, Role: ServerRole(row.Role), Version: row.Version, ZoneData: row.ZoneData,
		StartedAt: row.StartedAt, SeenAt: row.SeenAt, Running: row.Running, Capacity: row.Capacity,
	}
	if !a.store.Shared() {
		// A lone server sends no heartbeats.
		replica.SeenAt = a.Instant()
		replica.Running = int64(a.Health().Running)
	}
	return replica
}
