package alert

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"belfry/internal/flow"
	"belfry/internal/store"
)

// A book is the incidents of some flows, read, changed in memory and then saved with the notices that came of it.
type book struct {
	now     store.Millis
	flows   map[int64]*subject
	notices []*store.Notice
	// quietFrom lists the flows whose no_success alerts count from now.
	quietFrom []int64
}

// A subject is one flow in a book.
type subject struct {
	*store.Flow
	rules     []rule
	watch     store.Watch
	incidents []*store.Incident
	// stored is the incidents as they were read.
	stored []store.Incident
}

func openBook(r *store.Reader, flowIDs []int64, now store.Millis) (*book, error) {
	defaults, err := LoadDefaults(r)
	flows, flowsErr := r.AlertFlows(flowIDs)
	watches, watchesErr := r.Watches(flowIDs)
	incidents, incidentsErr := r.Incidents(flowIDs)
	if err = errors.Join(err, flowsErr, watchesErr, incidentsErr); err != nil {
		return nil, err
	}
	b := &book{now: now, flows: make(map[int64]*subject, len(flows))}
	defaultRules := rulesOf(defaults.Alerts, defaults.Channel)
	for _, row := range flows {
		b.flows[row.ID] = &subject{Flow: row, rules: defaultRules}
	}
	for _, watch := range watches {
		// A flow whose alerts cannot be read keeps the defaults.
		var alerts []flow.Alert
		if f := b.flows[watch.FlowID]; f != nil && json.Unmarshal([]byte(watch.Alerts), &alerts) == nil {
			f.rules, f.watch = rulesOf(alerts, defaults.Channel), *watch
		}
	}
	for _, incident := range incidents {
		if f := b.flows[incident.FlowID]; f != nil {
			f.incidents, f.stored = append(f.incidents, incident), append(f.stored, *incident)
		}
	}
	return b, nil
}

func (f *subject) changed() bool {
	return !slices.EqualFunc(f.incidents, f.stored, func(now *store.Incident, was store.Incident) bool { return *now == was })
}

func (b *book) changes() (flowIDs []int64, incidents []*store.Incident) {
	for id, f := range b.flows {
		if f.changed() {
			flowIDs, incidents = append(flowIDs, id), append(incidents, f.incidents...)
		}
	}
	return flowIDs, incidents
}

func (b *book) unsaved() bool {
	changed, _ := b.changes()
	return len(changed)+len(b.notices)+len(b.quietFrom) > 0
}

func (b *book) save(tx *store.Tx) error {
	if err := tx.ReplaceIncidents(b.changes()); err != nil {
		return err
	}
	if err := tx.RestartQuiet(b.quietFrom, b.now); err != nil {
		return err
	}
	return tx.AddNotices(b.notices)
}

func (f *subject) watches(kind string) bool {
	return slices.ContainsFunc(f.rules, func(r rule) bool { return r.When == kind })
}

func (f *subject) find(kind, trigger string) *store.Incident {
	for _, incident := range f.incidents {
		if incident.Kind == kind && incident.TriggerName == trigger {
			return incident
		}
	}
	return nil
}

// open returns the incident of a kind, which begins at since if there was none.
func (f *subject) open(kind, trigger string, since store.Millis) *store.Incident {
	incident := f.find(kind, trigger)
	if incident == nil {
		incident = &store.Incident{FlowID: f.ID, TriggerName: trigger, Kind: kind, Since: since}
		f.incidents = append(f.incidents, incident)
	}
	return incident
}

// raise gives notice for each rule that the incident has newly reached, and notes when time will bring the next.
func (b *book) raise(f *subject, incident *store.Incident) {
	incident.DueAt = 0
	var channels []string
	for _, r := range f.rules {
		if r.When != incident.Kind || r.channel == "" || slices.Contains(strings.Split(incident.Told, "\n"), r.key()) {
			continue
		}
		if due := incident.Since.Add(r.For); r.For > 0 && due > b.now {
			if incident.DueAt == 0 || due < incident.DueAt {
				incident.DueAt = due
			}
		} else if incident.Count >= r.Count {
			incident.Told += r.key() + "\n"
			channels = append(channels, r.channel)
		}
	}
	b.tell(channels, store.Notice{Flow: f.Slug, RunID: incident.RunID, Subject: f.Name + " " + Trouble(incident, b.now), Detail: incident.Reason})
}

// close ends an incident, if there is one, and tells those who heard of it. runID is the run that ended it, or 0.
func (b *book) close(f *subject, incident *store.Incident, runID int64) {
	if incident == nil {
		return
	}
	f.incidents = slices.DeleteFunc(f.incidents, func(other *store.Incident) bool { return other == incident })
	var channels []string
	for key := range strings.Lines(incident.Told) {
		channels = append(channels, channelOf(strings.TrimSuffix(key, "\n")))
	}
	if len(channels) > 0 {
		b.tell(channels, store.Notice{Recovery: true, Flow: f.Slug, RunID: runID, Subject: f.Name + " has recovered", Detail: relief(incident, b.now)})
	}
}

// tell queues a notice. Where one run ends several incidents of a flow, that is one recovery.
func (b *book) tell(channels []string, notice store.Notice) {
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		recent := b.notices[max(0, len(b.notices)-20):]
		if i := slices.IndexFunc(recent, func(n *store.Notice) bool {
			return notice.Recovery && n.Recovery && n.Channel == channel && n.Flow == notice.Flow && n.RunID == notice.RunID
		}); i >= 0 {
			recent[i].Detail += " " + notice.Detail
			continue
		}
		queued := notice
		queued.Channel, queued.At = channel, b.now
		b.notices = append(b.notices, &queued)
	}
}
