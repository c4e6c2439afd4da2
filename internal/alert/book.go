package alert

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A book is the incidents of some flows, read, changed in memory and then saved with the notices that came of it.
type book struct {
	now     ledger.Millis
	flows   map[int64]*subject
	notices []*store.Notice
	// alerts pairs the notices that are not recoveries with what each is about.
	alerts map[*store.Notice]store.RecentAlert
	// quietFrom lists the flows whose no_success alerts count from now.
	quietFrom []int64
	// otherInputs is from findOtherInputs.
	otherInputs map[int64]store.GivenInputs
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

func openBook(r *store.Reader, flowIDs []int64, now ledger.Millis) (*book, error) {
	defaults, err := LoadDefaults(r)
	flows, flowsErr := r.AlertFlows(flowIDs)
	watches, watchesErr := r.Watches(flowIDs)
	incidents, incidentsErr := r.Incidents(flowIDs)
	if err = errors.Join(err, flowsErr, watchesErr, incidentsErr); err != nil {
		return nil, err
	}
	b := &book{now: now, flows: make(map[int64]*subject, len(flows)), alerts: map[*store.Notice]store.RecentAlert{}}
	defaultRules := rulesOf(defaults.Alerts, defaults.Channel)
	for _, row := range flows {
		b.flows[row.ID] = &subject{Flow: row, rules: defaultRules}
	}
	for _, watch := range watches {
		// A flow whose alerts cannot be read keeps the defaults.
		var alerts []flow.Alert
		if f := b.flows[watch.FlowID]; f != nil && json.Unmarshal([]byte(watch.Alerts), &alerts) == nil {
			f.rules = rulesOf(alerts, defaults.Channel)
			f.watch = *watch
		}
	}
	for _, incident := range incidents {
		if f := b.flows[incident.FlowID]; f != nil {
			f.incidents = append(f.incidents, incident)
			f.stored = append(f.stored, *incident)
		}
		// After the clock was set back, no run could otherwise come after the trouble.
		if incident.Latest > now.Add(time.Minute) {
			incident.Latest = 0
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
			flowIDs = append(flowIDs, id)
			incidents = append(incidents, f.incidents...)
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
	if err := b.markNovel(tx); err != nil {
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
func (f *subject) open(kind, trigger string, since ledger.Millis) *store.Incident {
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
		if r.When != incident.Kind || r.channel == "" || slices.Contains(toldKeys(incident), r.key()) {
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
	slices.Sort(channels)
	for _, channel := range slices.Compact(channels) {
		notice := &store.Notice{
			Channel: channel, At: b.now, Flow: f.Slug, RunID: incident.RunID,
			Subject: f.Name + " " + Trouble(incident, b.now), Detail: incident.Reason,
		}
		b.notices = append(b.notices, notice)
		b.alerts[notice] = store.RecentAlert{FlowID: f.ID, Kind: incident.Kind, Channel: channel}
	}
}

// close ends those of the incidents that are not nil, and tells those who heard of them. runID is the run that
// ended them, or 0. Where the trouble only goes on in another form, they are told when that ends instead.
func (b *book) close(f *subject, runID int64, ended ...*store.Incident) {
	f.incidents = slices.DeleteFunc(f.incidents, func(open *store.Incident) bool { return slices.Contains(ended, open) })
	for _, incident := range ended {
		if incident != nil {
			b.tellEnd(f, incident, runID)
		}
	}
}

func (b *book) tellEnd(f *subject, incident *store.Incident, runID int64) {
	heir := f.heirOf(incident)
	for _, channel := range toldChannels(incident) {
		if heir != nil {
			oweRecovery(heir, channel)
			continue
		}
		b.tellRecovery(&store.Notice{
			Channel: channel, At: b.now, Recovery: true, Flow: f.Slug, RunID: runID,
			Subject: f.recoveryWords(), Detail: relief(incident, b.now),
		})
	}
}

// tellRecovery queues a recovery. Where one run ends several incidents of a flow, that is one notice.
func (b *book) tellRecovery(notice *store.Notice) {
	for _, earlier := range b.notices[max(0, len(b.notices)-20):] {
		if earlier.Recovery && earlier.Channel == notice.Channel && earlier.Flow == notice.Flow && earlier.RunID == notice.RunID {
			earlier.Subject = notice.Subject
			earlier.Detail += " " + notice.Detail
			return
		}
	}
	b.notices = append(b.notices, notice)
}
