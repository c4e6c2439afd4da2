//go:build unix

package store

import (
	"math"

	"golang.org/x/sys/unix"
)

// diskSpace counts as free only what any account may use.
func diskSpace(dir string) (size, free int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(dir, &stat)
	block := int64(stat.Bsize) //nolint:unconvert // its type differs by system
	return int64(stat.Blocks) * block, int64(stat.Bavail) * block, err
}

func fileSizeLimit() int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_FSIZE, &limit) != nil {
		return math.MaxInt64
	}
	return int64(min(limit.Cur, math.MaxInt64))
}
