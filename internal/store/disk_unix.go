//go:build unix

package store

import "golang.org/x/sys/unix"

// diskSpace counts as free only what any account may use.
func diskSpace(dir string) (size, free int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(dir, &stat)
	block := int64(stat.Bsize) //nolint:unconvert // its type differs by system
	return int64(stat.Blocks) * block, int64(stat.Bavail) * block, err
}
