//go:build unix

package marks

import (
	"os"

	"golang.org/x/sys/unix"
)

// mapFile gives the first fileSize bytes of a file that is open for writing as memory.
func mapFile(file *os.File) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, fileSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func unmap(memory []byte) { _ = unix.Munmap(memory) }
