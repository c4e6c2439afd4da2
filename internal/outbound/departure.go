package outbound

import (
	"context"
	"sync"
)

// A Departure is told when a request really leaves, which may be long after it is handed to Send.
// It is found in the request's context, under DepartureKey.
type Departure interface {
	// Held says that a request has no connection yet, and that Leave will be called before any of it is written.
	Held()
	// Leave is called on the goroutine that is about to write, and may hold it up. After an error nothing is written.
	Leave() error
}

// DepartureKey is the key under which a context holds its Departure.
type DepartureKey struct{}

// departureOf returns nil if ctx has none.
func departureOf(ctx context.Context) Departure {
	departure, _ := ctx.Value(DepartureKey{}).(Departure)
	return departure
}

// A gate has the requests that were given a connection since it was last written on. With HTTP/2 there may be several.
type gate struct {
	mu      sync.Mutex
	waiting []Departure
}

func (g *gate) add(departure Departure) {
	if departure == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, departure)
}

// pass comes just before each write. A request that is refused stays, and so keeps all later writes out too.
func (g *gate) pass() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, departure := range g.waiting {
		if err := departure.Leave(); err != nil {
			return err
		}
	}
	clear(g.waiting)
	g.waiting = g.waiting[:0]
	return nil
}
