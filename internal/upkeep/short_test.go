package upkeep

import (
	"os"
	"path/filepath"
	"testing"

	"belfry/internal/capacity"
	"belfry/internal/store/storetest"
)

func TestTheSpoolLeavesTheDatabaseItsRoom(t *testing.T) {
	storetest.OnSmallDisks(t, 32, func(t *testing.T, disk storetest.SmallDisk) {
		if disk.Options.URL != "" {
			t.Skip("the data folder is not on that disk")
		}
		if err := os.MkdirAll(disk.Options.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		s := storetest.Open(t, disk.Options)
		spool := capacity.NewSpool(filepath.Join(disk.Options.Dir, "spool"))
		spool.DiskIsShort = func() bool { return DiskIsShort(disk.Options.Dir) }
		file := spool.NewFile()
		chunks := 0
		for file.Append(make([]byte, capacity.SmallData)) {
			chunks++
		}
		usage, err := Measure(t.Context(), s)
		if err != nil || chunks == 0 || usage.Room < usage.leastRoom() {
			t.Errorf("after %d chunks, %d bytes are left (%v)", chunks, usage.Room, err)
		}
	})
}
