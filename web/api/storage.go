package api

import (
	"context"
	"strconv"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// Storage is what the database takes, and what takes it. Sizes are in bytes.
type Storage struct {
	Details  int64     `json:"details" doc:"What the inputs, outputs and logs of ended runs take, compressed."`
	Budget   int64     `json:"budget" doc:"Past this, details are dropped, those of the oldest successes first."`
	Database int64     `json:"database" doc:"What the whole database takes."`
	DiskSize int64     `json:"disk_size,omitempty" doc:"On PostgreSQL it is known only once it has been set."`
	Room     *int64    `json:"room,omitempty" doc:"What the database has left of the disk, if that is known."`
	Warning  string    `json:"warning,omitempty" doc:"Says that the disk is full, or nearly."`
	Flows    []FlowUse `json:"flows" doc:"The 50 flows whose details take the most, largest first."`
}

// A FlowUse is how much the details of one flow's runs take.
type FlowUse struct {
	Flow    string `json:"flow"`
	Deleted bool   `json:"deleted,omitempty"`
	Details int64  `json:"details"`
	Runs    int64  `json:"runs" doc:"How many runs those are of."`
}

// StorageLimits are in bytes, and 0 goes back to the default.
type StorageLimits struct {
	Budget   *int64 `json:"budget,omitempty" doc:"For the details of all runs. Lowering it drops details at once."`
	DiskSize *int64 `json:"disk_size,omitempty" doc:"How large a PostgreSQL database can grow, so that Belfry can warn in time."`
}

// DroppedDetails tells of a run whose steps no longer have their input, output and log.
type DroppedDetails struct {
	At     Time             `json:"at"`
	Cause  ledger.DropCause `json:"cause" enum:"budget,disk"`
	Input  bool             `json:"input,omitempty" doc:"What the run was given is gone too, so it cannot be rerun."`
	Reason string           `json:"reason" doc:"All that, in words."`
}

func droppedDetails(drop ledger.Drop) *DroppedDetails {
	if drop.At == 0 {
		return nil
	}
	return &DroppedDetails{At: at(drop.At), Cause: drop.Cause, Input: drop.Input, Reason: drop.Words()}
}

func (s *server) storageRoutes() {
	handle(s, op{id: "getStorage", route: "GET /storage", action: access.Read, summary: "See what takes the space"}, s.storage)
	handle(s, op{
		id: "saveStorage", route: "PUT /storage", action: access.ChangeSettings, summary: "Change the storage limits", about: "Those left out stay as they are.",
	}, func(ctx context.Context, who auth.Actor, in *struct{ Body StorageLimits }) (*reply[Storage], error) {
		request := settings.StorageRequest{Budget: typedSize(in.Body.Budget), DiskSize: typedSize(in.Body.DiskSize)}
		if err := s.App.Settings.SetStorage(ctx, who, request); err != nil {
			return nil, err
		}
		return s.storage(ctx, who, nil)
	})
}

func typedSize(bytes *int64) *string {
	if bytes == nil {
		return nil
	}
	return new(strconv.FormatInt(*bytes, 10))
}

func (s *server) storage(ctx context.Context, who auth.Actor, _ *none) (*reply[Storage], error) {
	storage, err := s.App.Settings.Storage(ctx, who)
	answer := Storage{
		Details: storage.Details, Budget: storage.Budget, Database: storage.Database, DiskSize: storage.DiskSize, Warning: storage.Warning(),
		Flows: each(storage.Flows, func(use settings.FlowUse) FlowUse {
			return FlowUse{Flow: use.Slug, Deleted: use.Deleted, Details: use.Bytes, Runs: use.Runs}
		}),
	}
	if storage.DiskSize > 0 {
		answer.Room = &storage.Room
	}
	return ok(answer, err)
}
