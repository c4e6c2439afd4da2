package store

import (
	"fmt"
	"hash/fnv"
)

// Hash is positive, and the same on every server and in every version, as its results are stored.
func Hash(number int64, text string) int64 {
	h := fnv.New64a()
	_, _ = fmt.Fprintf(h, "%d/%s/", number, text)
	sum := h.Sum64()
	// FNV's low bits mix poorly, and jitter is a remainder.
	mixed := sum ^ sum>>32
	return int64(mixed>>1) | 1
}
