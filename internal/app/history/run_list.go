package history

import (
	"cmp"
	"context"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/zone"
)

// A RunPage is some rows of the ledger, newest first.
type RunPage struct {
	Runs []ListedRun
	// NextCursor is "" on the last page.
	NextCursor string
	// Older says, on the last page of a range, that rows before the range match too.
	Older bool
	// Newer is how many rows of the page are left out in favour of RunQuery.Shown.
	Newer int
}

// A ListedRun is a row of the ledger with its flow. Of a stretch, it is the part that lies in the range.
type ListedRun struct {
	Row
	// Whole is the row itself.
	Whole Row
	Flow  authoring.Head
	// Zone is the trigger's, if that was asked for and the run has one.
	Zone *time.Location
	// TriggerRemoved says that its times cannot run after all, since the live version has lost their trigger.
	TriggerRemoved bool
	Inputs         ListedInputs
}

// ListRuns returns one page of the ledger.
func (s *Service) ListRuns(ctx context.Context, who auth.Actor, query RunQuery) (*RunPage, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	now := s.Instant()
	selection, err := query.check(r, who.Reach, now)
	if err != nil {
		return nil, err
	}
	runs, err := selection.rows(r, now, selection.limit+1)
	if err != nil {
		return nil, err
	}
	page := &RunPage{}
	more := len(runs) > selection.limit
	runs = runs[:min(len(runs), selection.limit)]
	if len(query.Shown) > 0 {
		page.Newer = len(runs) - len(store.Keep(runs, query.Shown))
		if runs, err = r.RunsByID(query.Shown[:min(len(query.Shown), selection.limit)], now); err != nil {
			return nil, err
		}
		more = len(query.Shown) >= selection.limit && more
	}
	if more && len(runs) > 0 {
		page.NextCursor = rowOf(runs[len(runs)-1], store.Fate{}).Cursor()
	} else if earlier := selection.filter; earlier.From != 0 {
		earlier.To = earlier.From
		earlier.From = 0
		var last store.RunPosition
		if len(runs) > 0 {
			last = runs[len(runs)-1].Position()
		}
		older, err := r.Runs(earlier, last, now, 1)
		if err != nil {
			return nil, err
		}
		page.Older = len(older) > 0
	}
	page.Runs, err = selection.list(r, runs, now, query.TriggerZones)
	return page, err
}

// rows returns up to limit rows that have a time in the range.
func (s runSelection) rows(r *store.Reader, now ledger.Millis, limit int) ([]*store.Run, error) {
	var rows []*store.Run
	// A stretch may pass over the whole range between two of its times, so a page may take several reads.
	for size := limit; ; size = usecase.MaxPageSize {
		found, err := r.Runs(s.filter, s.before, now, size)
		for _, row := range found {
			s.before = row.Position()
			if len(rows) < limit && s.part(row) != nil {
				rows = append(rows, row)
			}
		}
		if err != nil || len(found) < size || len(rows) == limit {
			return rows, err
		}
	}
}

func (s runSelection) end() ledger.Millis { return cmp.Or(s.filter.To, ledger.Forever) }

func (s runSelection) part(row *store.Run) *store.Run { return row.Within(s.filter.From, s.end()) }

// ExportRuns passes every matching row to write, newest first and a page at a time.
// It calls write at least once, unless the query is wrong, and holds no connection meanwhile.
func (s *Service) ExportRuns(ctx context.Context, who auth.Actor, query RunQuery, write func([]ListedRun) error) error {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return err
	}
	r := s.store.Read(ctx)
	now := s.Instant()
	selection, err := query.check(r, who.Reach, now)
	if err != nil {
		return err
	}
	for {
		runs, err := selection.rows(r, now, usecase.MaxPageSize)
		if err != nil {
			return err
		}
		listed, err := selection.list(r, runs, now, query.TriggerZones)
		if err != nil {
			return err
		}
		if err := write(listed); err != nil || len(runs) < usecase.MaxPageSize {
			return err
		}
		selection.before = runs[len(runs)-1].Position()
	}
}

func (s runSelection) list(r *store.Reader, runs []*store.Run, now ledger.Millis, withZones bool) ([]ListedRun, error) {
	given, err := r.GivenInputs(MaxListedInputs, runs)
	if err != nil {
		return nil, err
	}
	var owners, versions []int64
	for _, run := range runs {
		owners = append(owners, run.FlowID)
		if withZones || given[run.ID].Inputs != "" {
			versions = append(versions, run.VersionID)
		}
	}
	found, err := r.FlowsByID(owners)
	if err != nil {
		return nil, err
	}
	flows := make(map[int64]*store.Flow, len(found))
	for _, row := range found {
		flows[row.ID] = row
	}
	fates, err := r.Fates(runs, s.filter.From, s.end())
	if err != nil {
		return nil, err
	}
	removed, err := withRemovedTriggers(r, runs, flows)
	if err != nil {
		return nil, err
	}
	waits, err := lockWaits(r, runs, now)
	if err != nil {
		return nil, err
	}
	paused, err := pauseWaits(r, runs, now)
	if err != nil {
		return nil, err
	}
	documents, err := versionDocuments(r, versions)
	listed := make([]ListedRun, 0, len(runs))
	for _, run := range runs {
		owner, kept := flows[run.FlowID]
		// Retention may have taken a deleted flow, with its last runs, between the two queries.
		if !kept {
			continue
		}
		// A row that is kept in place for its reader may have left the range.
		part := cmp.Or(s.part(run), run)
		row := ListedRun{
			Row: rowOf(part, fates[run.ID]).behind(waits[run.ID]).pausedIf(paused[run.ID]), Whole: rowOf(run, store.Fate{}),
			Flow: authoring.HeadOf(owner, now), TriggerRemoved: removed[run.ID],
			Inputs: listedInputs(given[run.ID], documents[run.VersionID].Inputs),
		}
		if withZones {
			row.Zone = TriggerZone(documents[run.VersionID], run.TriggerName)
		}
		listed = append(listed, row)
	}
	return listed, err
}

// versionDocuments leaves out versions that cannot be read, which their triggers' faults tell of.
func versionDocuments(r *store.Reader, ids []int64) (map[int64]flow.Document, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	versions, err := r.VersionsByID(ids)
	documents := make(map[int64]flow.Document, len(versions))
	for _, version := range versions {
		if document, err := flow.Decode([]byte(version.Document)); err == nil {
			documents[version.ID] = document
		}
	}
	return documents, err
}

// TriggerZone returns the zone of a document's schedule, or nil if there is no such schedule or zone.
func TriggerZone(document flow.Document, id string) *time.Location {
	for _, trigger := range document.Triggers {
		if trigger.ID == id && trigger.HasZone() {
			location, _ := zone.Load(trigger.Timezone)
			return location
		}
	}
	return nil
}
