package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime/debug"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// leastMemory is what a server needs to be of any use.
const leastMemory = 64 << 20

// A memorySize is a number of bytes, written as in 512MiB or 2GB.
type memorySize int64

func (m *memorySize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 512MiB or 2GB", text)
	}
	if size < leastMemory {
		return fmt.Errorf("%q is less than the 64MiB that a server needs", text)
	}
	*m = memorySize(size)
	return nil
}

// limitMemory has the garbage collector keep the process within a limit, and returns that, or 0 if none is known.
func limitMemory(asked memorySize) int {
	fromEnvironment := debug.SetMemoryLimit(-1)
	if fromEnvironment == math.MaxInt64 {
		fromEnvironment = 0
	}
	// The last quarter is for commands, SQLite and the system.
	limit := cmp.Or(int64(asked), fromEnvironment, machineMemory()/4*3)
	if limit > 0 {
		debug.SetMemoryLimit(limit)
	}
	return int(min(limit, math.MaxInt))
}

// machineMemory is that of the process's cgroup or of the machine, whichever is less, or 0 if neither is known.
func machineMemory() int64 {
	var least uint64
	for _, source := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if size, err := source(); err == nil && (least == 0 || size < least) {
			least = size
		}
	}
	return int64(min(least, math.MaxInt64))
}
