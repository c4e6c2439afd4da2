package step

import (
	"net/mail"
	"strings"
	"time"

	"belfry/internal/problem"
)

// Env is what a kind may know of the server before a run.
type Env struct {
	Now time.Time
	// Channels reports whether one of that name exists. It is nil where that cannot be known.
	Channels func(name string) bool
	// Recipients says why a step may not send to these addresses through a channel. It is nil where that cannot be known.
	Recipients func(channel string, to []*mail.Address) error
	// Secrets is as Channels.
	Secrets    func(name string) bool
	NoCommands bool
	// OnServer is set if this machine is the one that will run the step, and so may be looked at.
	OnServer bool
}

// A Checker gathers the problems of one step.
type Checker struct {
	Env
	// Next and ForEach are the step's, for a kind that cannot go with them.
	Next     []string
	ForEach  string
	Problems problem.List
}

// Add reports a problem at a path.
func (c *Checker) Add(path, format string, args ...any) { c.Problems.Add(path, format, args...) }

// AddError reports err at a path, unless it is nil.
func (c *Checker) AddError(path string, err error) {
	if err != nil {
		c.Add(path, "%v", err)
	}
}

// Channel checks a field that names a channel.
func (c *Checker) Channel(path, name string) {
	if strings.TrimSpace(name) == "" {
		c.Add(path, "choose a channel")
	} else if c.Channels != nil && !c.Channels(name) {
		c.Add(path, "there is no channel named %q; an admin can add it under Settings, Channels", name)
	}
}
