package upkeep

import (
	"context"
	"strconv"

	"belfry/internal/format"
	"belfry/internal/store"
)

// The settings, each a number of bytes. Where one is missing or 0, it has its default.
const (
	// BudgetSetting is the most that runs' details may take.
	BudgetSetting = "details_budget"
	// DiskSizeSetting is how large PostgreSQL's database can grow, which PostgreSQL does not tell.
	DiskSizeSetting = "database_disk_size"
)

const largestDefaultBudget = 2 << 30

// Usage is how much is stored, and how much room is left.
type Usage struct {
	// Details is the size of the inputs, outputs and logs of runs that have ended.
	Details, Budget int64
	// BudgetIsSet is false for the default, which follows the size of the disk.
	BudgetIsSet bool
	// DiskSize is 0 if it is not known. Room is what the database has left of it.
	DiskSize, Room int64
	// Full says that writes are being refused.
	Full bool

	reusable int64
}

// Measure reads the present Usage.
func Measure(ctx context.Context, s *store.Store) (Usage, error) {
	disk, err := s.Disk(ctx)
	if err != nil {
		return Usage{}, err
	}
	r := s.Read(ctx)
	u := Usage{DiskSize: disk.Size, Room: disk.Free + disk.Reusable, Full: disk.Full, reusable: disk.Reusable}
	if s.Shared() {
		u.DiskSize = bytesSetting(r, DiskSizeSetting)
	}
	if s.Shared() && u.DiskSize > 0 {
		size, err := s.Size(ctx)
		r.Fail(err)
		u.Room = max(0, u.DiskSize-size)
	}
	u.Budget = bytesSetting(r, BudgetSetting)
	u.BudgetIsSet = u.Budget > 0
	if !u.BudgetIsSet {
		u.Budget = u.DefaultBudget()
	}
	u.Details, err = r.DetailBytes()
	r.Fail(err)
	return u, r.Failure()
}

func bytesSetting(r *store.Reader, name string) int64 {
	text, err := r.Setting(name)
	r.Fail(err)
	bytes, _ := strconv.ParseInt(text, 10, 64)
	return bytes
}

// DefaultBudget is at most a quarter of the disk.
func (u Usage) DefaultBudget() int64 {
	if u.DiskSize == 0 {
		return largestDefaultBudget
	}
	return min(u.DiskSize/4, largestDefaultBudget)
}

// warningRoom is the room below which people are told, and leastRoom that which is kept free at the cost of details.
func (u Usage) warningRoom() int64 { return min(u.DiskSize/5, 1<<30) }
func (u Usage) leastRoom() int64   { return min(u.DiskSize/10, 256<<20) }

// DiskIsShort reports whether a folder's disk has no room for passing files.
// They would otherwise cost runs their details for good, and then stop every flow.
func DiskIsShort(dir string) bool {
	size, free, err := store.SpaceOf(dir)
	return err == nil && free < 2*Usage{DiskSize: size}.leastRoom()
}

// Low reports whether the disk is full or nearly so.
func (u Usage) Low() bool { return u.Full || u.Room < u.warningRoom() }

// Ample is well clear of Low, so that a disk at the edge does not alert again and again.
func (u Usage) Ample() bool { return !u.Full && u.Room >= u.warningRoom()*5/4 }

// Warning says that the disk is Low, or is "".
func (u Usage) Warning() string {
	switch {
	case u.Full:
		return "The database's disk is full, so runs cannot start or be stored. You can still pause and delete flows."
	case u.Low():
		return "The database's disk is nearly full: " + format.Bytes(u.Room) + " of " + format.Bytes(u.DiskSize) + " is left."
	}
	return ""
}
