package settings

import (
	"context"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/format"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/upkeep"
)

// LargestFlows is how many flows Storage lists.
const LargestFlows = 50

// Storage is what the database takes, and what takes it.
type Storage struct {
	upkeep.Usage
	Database int64
	// OnPostgres says that the size of the disk is a setting, as Belfry cannot see it.
	OnPostgres bool
	Flows      []FlowUse
}

// A FlowUse is how much the details of one flow's runs take.
type FlowUse struct {
	Slug, Name  string
	Deleted     bool
	Bytes, Runs int64
}

// Storage returns the present figures, with the largest flows first.
func (s *Service) Storage(ctx context.Context, who auth.Actor) (storage Storage, err error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return storage, err
	}
	storage.OnPostgres = s.store.Shared()
	storage.Usage, err = upkeep.Measure(ctx, s.store)
	if err != nil {
		return storage, err
	}
	storage.Database, err = s.store.Size(ctx)
	if err != nil {
		return storage, err
	}
	rows, err := s.store.Read(ctx).LargestFlows(LargestFlows)
	storage.Flows = usecase.Views(rows, func(row store.FlowUse) FlowUse {
		return FlowUse{Slug: row.Slug, Name: row.Name, Deleted: row.DeletedAt != 0, Bytes: row.Bytes, Runs: row.Runs}
	})
	return storage, err
}

// A StorageRequest changes the sizes that it gives, as they were typed. An empty one, or 0, goes back to the default.
type StorageRequest struct{ Budget, DiskSize *string }

// SetStorage stores all of a request or none of it. Problems have the paths budget and disk_size.
func (s *Service) SetStorage(ctx context.Context, who auth.Actor, request StorageRequest) error {
	if err := access.Authorize(who, access.ChangeSettings, access.Any); err != nil {
		return err
	}
	var problems problem.List
	budget := readSize("budget", request.Budget, &problems)
	diskSize := readSize("disk_size", request.DiskSize, &problems)
	if diskSize > 0 && !s.store.Shared() {
		problems.Add("disk_size", "this is only for PostgreSQL; Belfry measures SQLite's disk itself")
	}
	if problems != nil {
		return problems
	}
	return s.store.Write(store.WithReserve(ctx), func(tx *store.Tx) error {
		if request.Budget != nil {
			tx.Fail(s.saveSize(tx, who, upkeep.BudgetSetting, budget, "changed storage budget"))
		}
		if request.DiskSize != nil {
			tx.Fail(s.saveSize(tx, who, upkeep.DiskSizeSetting, diskSize, "changed disk size"))
		}
		return nil
	})
}

func readSize(path string, typed *string, problems *problem.List) int64 {
	const least, most = 1 << 20, 1 << 50
	if typed == nil || strings.TrimSpace(*typed) == "" {
		return 0
	}
	text := strings.Join(strings.Fields(*typed), " ")
	bytes, err := humanize.ParseBytes(text)
	// The parser would read 1,5 GB as 15 GB.
	if err != nil || strings.Contains(text, ",") || bytes != 0 && bytes < least || bytes > most {
		problems.Add(path, "give a size of 1 MiB or more with its unit, such as 500 MiB or 1.5 GiB")
	}
	return int64(bytes)
}

func (s *Service) saveSize(tx *store.Tx, who auth.Actor, name string, bytes int64, action string) error {
	value := ""
	shown := "default"
	if bytes > 0 {
		value = strconv.FormatInt(bytes, 10)
		shown = format.ExactBytes(bytes)
	}
	stored, err := tx.Setting(name)
	if err != nil || stored == value {
		return err
	}
	if err := tx.SetSetting(name, value); err != nil {
		return err
	}
	return s.Audit(tx, who, action, shown, "")
}
