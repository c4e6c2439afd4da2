package scheduled

import (
	"errors"
	"fmt"
	"slices"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger"
)

// Past answers what schedules planned before Now.
type Past struct {
	Reader    *store.Reader
	Calendars trigger.Calendars
	Now       ledger.Millis
}

// TimeBefore is the latest time before an instant of any rule of a document's trigger, or 0.
func (p Past) TimeBefore(instant ledger.Millis, flowID int64, document flow.Document, name string) (ledger.Millis, error) {
	if !slices.ContainsFunc(document.Triggers, func(t trigger.Definition) bool { return t.ID == name && t.IsSchedule() }) {
		return 0, nil
	}
	row, err := p.Reader.Trigger(flowID, name)
	if errors.Is(err, store.ErrNotFound) {
		row = &store.Trigger{Name: name}
	} else if err != nil {
		return 0, err
	}
	t := p.compileIn(document, row, p.Now)
	if t == nil {
		return 0, nil
	}
	var latest ledger.Millis
	for _, rule := range t.enabledRules() {
		latest = max(latest, t.previous(rule, instant))
	}
	return latest, nil
}

// TimeBeforeRow is the planned time before that of a row which is to run again on a version, or 0.
func (p Past) TimeBeforeRow(row *store.Run, version *store.Version) (ledger.Millis, error) {
	if row.Ran() {
		return row.PreviousAt, nil
	}
	if version.Number == 0 {
		document, _ := flow.Decode([]byte(version.Document)) // one that cannot be read has no times
		return p.TimeBefore(row.ScheduledAt, version.FlowID, document, row.TriggerName)
	}
	live, err := p.Reader.Trigger(row.FlowID, row.TriggerName)
	if err != nil {
		return 0, err
	}
	then, err := p.historyOf(live).timetableOf(row.VersionID, row.PlannedAt)
	return Gap{At: row.ScheduledAt, row: row, timetable: then}.previous(0), err
}

// compileVersion is nil if the version has no such schedule, or cannot be read.
// The trigger's anchors outlast their rules, so those still apply. A rule that has lost its anchor counts from since.
func (p Past) compileVersion(row *store.Trigger, version *store.Version, since ledger.Millis) *timetable {
	document, err := flow.Decode([]byte(version.Document))
	if err != nil {
		return nil
	}
	return p.compileIn(document, row, since)
}

func (p Past) compileIn(document flow.Document, row *store.Trigger, since ledger.Millis) *timetable {
	i := slices.IndexFunc(document.Triggers, func(definition trigger.Definition) bool { return definition.ID == row.Name })
	if i < 0 {
		return nil
	}
	env := schedule.Env{Now: since.Time(), States: salvagedStates(row.States), Calendar: p.Calendars}
	t, _ := compile(document.Triggers[i].Schedule, row.ID, env)
	return t
}

// A history is one trigger as each of its flow's versions had it.
type history struct {
	Past
	trigger    *store.Trigger
	timetables map[int64]*timetable
}

func (p Past) historyOf(row *store.Trigger) *history {
	return &history{Past: p, trigger: row, timetables: map[int64]*timetable{}}
}

// timetableOf is compileVersion for a version's ID.
func (h *history) timetableOf(versionID int64, since ledger.Millis) (*timetable, error) {
	if t, known := h.timetables[versionID]; known {
		return t, nil
	}
	versions, err := h.Reader.VersionsByID([]int64{versionID})
	if err != nil {
		return nil, fmt.Errorf("reading versions: %w", err)
	}
	var t *timetable
	if len(versions) > 0 {
		t = h.compileVersion(h.trigger, versions[0], since)
	}
	h.timetables[versionID] = t
	return t, nil
}
