package usecase

import (
	"slices"
	"sync"
)

// Among makes a lookup for validation that lists the names once, and only if it is asked.
// A database that fails here fails the publishing too, so a name is not called missing for that.
func Among(list func() ([]string, error)) func(string) bool {
	once := sync.OnceValues(list)
	return func(name string) bool {
		names, err := once()
		return err != nil || slices.Contains(names, name)
	}
}
