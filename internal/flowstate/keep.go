package flowstate

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"belfry/internal/ledger"
)

// clockSlack is how far the clocks of replicas may differ.
const clockSlack = time.Minute

// NotKept begins what a run's reason says when its values were refused.
const NotKept = "Its state was not kept"

// A Write is what a run has remembered.
type Write struct {
	Values map[string]Value
	// Read lists those of the names that the run read first, and Seen is the state's Revision when it did.
	Read []string
	Seen int64
	// Timeless says that the run would have done the same for any other planned time.
	Timeless bool
}

// A Run is the one that a Write comes from.
type Run struct {
	ID int64
	// ActsFor is its $.fire.scheduledAt.
	ActsFor   ledger.Millis
	StartedAt ledger.Millis
	Occasion  Occasion
}

// An Occasion says how a run's time relates to the moment at which it was asked for.
type Occasion int

const (
	// Planned is a run that a trigger starts for a time of its own.
	Planned Occasion = iota
	// StandIn is a run that a person starts in place of one that failed.
	StandIn
	// Immediate is a run for the moment of asking. Such runs are in the order of their IDs, whatever replicas' clocks say.
	Immediate
	// Past is a run that a person asks for, for an earlier time.
	Past
)

// Keep returns the state with a run's values, or says why it takes none of them. Values that one run
// remembers belong together, so they are kept together or not at all.
func (s State) Keep(write Write, run Run, now ledger.Millis) (State, error) {
	values := maps.Clone(write.Values)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entry := s.Entries[name]
		if err := entry.changedSinceRead(name, write); err != nil {
			return s, err
		}
		if err := entry.newerThan(name, write, run, now); err != nil {
			if !entry.same(values[name]) {
				return s, err
			}
			// The run puts nothing back, and the entry stays that of whoever came later.
			delete(values, name)
		}
	}
	if err := s.Fits(values); err != nil {
		return s, err
	}
	kept := s.clone()
	for name, value := range values {
		entry := Entry{Value: value, Revision: s.Entries[name].Revision, RunID: run.ID, ActsFor: run.ActsFor, SavedAt: now}
		if s.Entries[name].isOfLaterRun(run, now) {
			entry.ActsFor = s.Entries[name].ActsFor
		}
		if !value.same(s.Entries[name].Value) {
			kept.Revision = s.Revision + 1
			entry.Revision = kept.Revision
		}
		kept.Entries[name] = entry
	}
	return kept, nil
}

// changedSinceRead refuses a value that was worked out from one which has since been replaced.
// That holds even for an equal value, as two runs that each add one to a count have lost one.
func (e Entry) changedSinceRead(name string, write Write) error {
	switch {
	case e.Revision <= write.Seen || !slices.Contains(write.Read, name):
		return nil
	case e.EditedBy != "":
		return fmt.Errorf("%s changed %s after this run read it", e.EditedBy, name)
	}
	return fmt.Errorf("run %d changed %s after this run read it; with a lock, the flow's runs would take turns", e.RunID, name)
}

// newerThan says how the entry is newer than what the run knows, if it is.
func (e Entry) newerThan(name string, write Write, run Run, now ledger.Millis) error {
	read := slices.Contains(write.Read, name)
	edited := e.EditedBy != ""
	// A run that was held up, as behind one by hand, has done the next piece of work and not an old one.
	onlyLate := run.Occasion == Planned && write.Timeless && run.StartedAt >= e.SavedAt
	switch {
	case !read && edited && e.SavedAt > run.StartedAt:
		return fmt.Errorf("%s changed %s after this run began", e.EditedBy, name)
	case e.isOfLaterRun(run, now) && !onlyLate:
		return fmt.Errorf("run %d, which is for a later time, has set %s", e.RunID, name)
	case run.Occasion == Past && edited && e.SavedAt > run.ActsFor:
		return fmt.Errorf("%s changed %s after the time that this run is for", e.EditedBy, name)
	}
	return nil
}

func (e Entry) isOfLaterRun(run Run, now ledger.Millis) bool {
	switch {
	case e.ActsFor > now.Add(clockSlack):
		// The clock was wrong then, which must not freeze the state until that time comes.
		return false
	case run.Occasion == Immediate && run.ID > e.RunID:
		return false
	case e.ActsFor == run.ActsFor:
		return e.RunID > run.ID
	}
	return e.ActsFor > run.ActsFor
}

// Edit returns the state as a person leaves it, and the names that this changes. A zero Value removes its name.
func (s State) Edit(values map[string]Value, by string, now ledger.Millis) (edited State, changed []string, err error) {
	if err := s.Fits(values); err != nil {
		return s, nil, err
	}
	edited = s.clone()
	if len(s.Entries) > 2*MaxNames {
		maps.DeleteFunc(edited.Entries, func(_ string, entry Entry) bool { return entry.Removed() && entry.RunID == 0 })
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		entry := s.Entries[name]
		if entry.same(values[name]) {
			continue
		}
		edited.Revision = s.Revision + 1
		entry.Value = values[name]
		entry.Revision = edited.Revision
		entry.EditedBy = by
		entry.SavedAt = now
		edited.Entries[name] = entry
		changed = append(changed, name)
	}
	return edited, changed, nil
}
