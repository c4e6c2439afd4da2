package authoring

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/flowstate"
	"belfry/internal/format"
	"belfry/internal/schedule"
)

// stateNotices tells of what is valid and yet likely to lose a value, or never to find one.
func (s *Service) stateNotices(ctx context.Context, f Flow, document flow.Document) ([]string, error) {
	if !document.HasState() {
		return nil, nil
	}
	stored, err := s.store.Read(ctx).FlowState(f.ID)
	if err != nil && !errors.Is(err, flowstate.ErrDamaged) {
		return nil, err
	}
	var notices, updated []string
	remembered := document.Remembered()
	for _, name := range document.StateRead() {
		path := expression.Path("state", name)
		if slices.Contains(remembered, name) {
			updated = append(updated, path)
		} else if stored.Entries[name].Removed() {
			notices = append(notices, fmt.Sprintf("No step remembers %s, and the flow's state does not have it.", path))
		}
	}
	if len(updated) > 0 && runsOverlap(document) {
		notices = append(notices, fmt.Sprintf(
			"Runs can overlap, and when two of them update %s, only one counts. Give the flow a lock, so that they take turns.", format.Joined(updated, "or")))
	}
	return notices, nil
}

// runsOverlap reports whether the document's triggers may have two runs under way together.
func runsOverlap(document flow.Document) bool {
	if document.Lock != nil && document.Lock.Most() == 1 {
		return false
	}
	starting := slices.DeleteFunc(slices.Clone(document.Triggers), func(t flow.Trigger) bool { return t.Monitor })
	return len(starting) > 1 || len(starting) == 1 && starting[0].OverlapPolicy() == schedule.OverlapAllow
}
