package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// allocate makes a file that long, and has it take the space, without writing it.
func allocate(file *os.File, size int64) error { return unix.Fallocate(int(file.Fd()), 0, 0, size) }
