package addresses

import (
	"context"
	"slices"

	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// CrontabWithPings returns a crontab that has been imported as monitors, with their addresses under origin in it.
// A job whose flow has lost its monitor since an earlier import stays as it is.
func (s *Service) CrontabWithPings(ctx context.Context, who auth.Actor, imported *authoring.Import, origin string) (string, error) {
	urls := make([]string, len(imported.Flows))
	for i, job := range imported.Flows {
		f, err := s.flows.Flow(ctx, who, job.Slug)
		if err != nil {
			return "", err
		}
		triggers := f.Draft.Triggers
		if f.Live != nil {
			triggers = f.Live.Triggers
		}
		first := slices.IndexFunc(triggers, func(t flow.Trigger) bool { return t.Monitor })
		if first < 0 {
			continue
		}
		address, err := s.For(ctx, who, f, triggers[first])
		if err != nil {
			return "", err
		}
		urls[i] = address.URL(origin)
	}
	return imported.WithPings(urls), nil
}
