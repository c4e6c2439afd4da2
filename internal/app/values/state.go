package values

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/expression"
	"belfry/internal/flowstate"
	"belfry/internal/problem"
	"belfry/internal/secret"
	rememberstep "belfry/internal/step/remember"
	"belfry/internal/store"
)

// ErrDamagedState refuses all but replacing a state whole.
var ErrDamagedState = refusal.New(refusal.ErrConflict, "The flow's stored state cannot be read. Clear it, to begin afresh.")

// State returns what a flow remembers.
func (s *Service) State(ctx context.Context, who auth.Actor, slug string) (flowstate.State, error) {
	f, err := s.flows.Flow(ctx, who, slug)
	if err != nil {
		return flowstate.State{}, err
	}
	return s.StateOf(ctx, f)
}

// StateOf is State for a flow that the caller has read.
func (s *Service) StateOf(ctx context.Context, f authoring.Flow) (flowstate.State, error) {
	state, err := s.store.Read(ctx).FlowState(f.ID)
	if errors.Is(err, flowstate.ErrDamaged) {
		return state, ErrDamagedState
	}
	return state, err
}

// A StateChange is a person's edit of a flow's state.
type StateChange struct {
	// Values has JSON by name. A nil one removes its name.
	Values map[string]json.RawMessage
	// Whole also removes every other name.
	Whole bool
	// Revision, if set, is the state's as the person saw it. Nothing that has changed since is replaced.
	Revision *int64
}

// ChangeState edits a flow's state, and returns it. State steers a flow as its steps do, so it takes the same right.
func (s *Service) ChangeState(ctx context.Context, who auth.Actor, slug string, change StateChange) (edited flowstate.State, err error) {
	err = s.flows.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, f *store.Flow) error {
		if err := s.flows.MayChange(&c.Reader, who, f); err != nil {
			return err
		}
		rows, err := c.LockFlowStates([]int64{f.ID})
		if err != nil {
			return err
		}
		stored, damage := rows[0].State()
		if damage != nil && !change.Whole {
			return ErrDamagedState
		}
		values, err := s.changedValues(stored, change)
		if err != nil {
			return err
		}
		var changed []string
		edited, changed, err = stored.Edit(values, who.Name, c.Now())
		if err != nil {
			return problem.New("", "%v", err)
		}
		if len(changed) == 0 && damage == nil {
			return nil
		}
		if err := change.checkRevision(stored, changed); err != nil {
			return err
		}
		rows[0].Data = string(edited.Encode())
		if err := c.SaveFlowStates(rows); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "changed state", slug, stateAudit(stored, edited, changed))
	})
	return edited, err
}

func (change StateChange) checkRevision(stored flowstate.State, changed []string) error {
	if change.Revision == nil || *change.Revision == stored.Revision {
		return nil
	}
	for _, name := range changed {
		entry := stored.Entries[name]
		if entry.Revision <= *change.Revision || entry.Removed() && *change.Revision == 0 {
			continue
		}
		by := fmt.Sprint("Run ", entry.RunID)
		if entry.EditedBy != "" {
			by = entry.EditedBy
		}
		return refusal.New(refusal.ErrConflict, "%s has set %s to %s.", by, name, inBrief(entry.Shown, nil))
	}
	if change.Whole || *change.Revision > stored.Revision {
		return refusal.New(refusal.ErrConflict, "The state has changed in the meantime.")
	}
	return nil
}

// changedValues leaves out those that are sent back as they were shown, so that what is masked in them stays.
func (s *Service) changedValues(stored flowstate.State, change StateChange) (map[string]flowstate.Value, error) {
	values := map[string]flowstate.Value{}
	if change.Whole {
		for _, name := range stored.Names() {
			values[name] = flowstate.Value{}
		}
	}
	plain := map[string]any{}
	var problems problem.List
	for _, name := range slices.Sorted(maps.Keys(change.Values)) {
		if change.Values[name] == nil && stored.Entries[name].Removed() {
			return nil, refusal.New(refusal.ErrNotFound, "The flow remembers nothing named %q.", name)
		}
		if change.Values[name] == nil {
			values[name] = flowstate.Value{}
			continue
		}
		value, err := expression.FromExactJSON(change.Values[name])
		encoded := expression.AppendJSON(nil, value)
		old := stored.Entries[name]
		err = cmp.Or(rememberstep.CheckName(name), err)
		switch {
		case err != nil:
			problems.Add(name, "%v", err)
		case bytes.Equal(encoded, old.Shown):
			delete(values, name)
		case old.Sealed != nil && bytes.Contains(encoded, []byte(secret.Mask)):
			problems.Add(name, "%s stands for a credential that is not shown; give the whole value, or leave it as it is", secret.Mask)
		default:
			plain[name] = value
		}
	}
	strays := s.vault.Strays()
	// What replaces a hidden value is as confidential as that was.
	wasHidden := func(name string) bool { return stored.Entries[name].Hidden() }
	maps.Copy(values, flowstate.Protection{Box: s.vault.Box(), Secrets: strays, Mask: strays, Hides: wasHidden}.Values(plain))
	return values, problems.Err()
}

// stateAudit reads as "cursor from 5 to 9".
func stateAudit(before, after flowstate.State, changed []string) string {
	const mostNamed = 5
	var parts []string
	for _, name := range changed[:min(len(changed), mostNamed)] {
		parts = append(parts, fmt.Sprintf("%.64s from %s to %s", name, inBrief(before.Entries[name].Shown, nil), inBrief(after.Entries[name].Shown, nil)))
	}
	if len(changed) > mostNamed {
		parts = append(parts, fmt.Sprint("and ", len(changed)-mostNamed, " more"))
	}
	return store.Text(strings.Join(parts, "; "))
}
