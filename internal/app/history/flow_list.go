package history

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"belfry/internal/alert"
	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/store"
)

// InTrouble filters the list as a state does, though a flow in trouble has one of the states too.
const InTrouble authoring.State = "trouble"

// ForOperators filters it likewise, for the flows that operators may run.
const ForOperators authoring.State = "operators"

// RecentOutcomes is how many of a flow's latest rows the list shows.
const RecentOutcomes = 12

// A FlowQuery is a request for flows, as it was typed. Its zero value is the first of all, by slug.
type FlowQuery struct {
	Search, Tag, State, Cursor string
	Limit                      int
	TroubleFirst               bool
	// Outcomes asks for RecentOutcomes of each flow, in place of only the last.
	Outcomes bool
}

// A FlowPage is some flows.
type FlowPage struct {
	Flows []ListedFlow
	// NextCursor is "" on the last page.
	NextCursor string
}

// A ListedFlow is a flow at a glance.
type ListedFlow struct {
	authoring.Head
	State authoring.State
	// Document is the live version or, before the first publish, the draft.
	Document flow.Document
	// NextAt is the next time of a trigger that is not paused, or 0.
	NextAt ledger.Millis
	// Freeze is the one that the live version is in, or zero.
	Freeze ledger.Freeze
	// LastFireAt outlasts the runs that retention deletes.
	LastFireAt ledger.Millis
	// PausedTriggers counts the live triggers with a pause of their own.
	PausedTriggers int
	// Recent is its latest rows of the ledger, newest first, with only what a summary needs.
	Recent []Row
	// Troubled says that a trigger is set aside, as Fault tells, or that an incident is open, as Trouble tells.
	Troubled bool
	Fault    string
	Trouble  string
	// Setback is the failed, interrupted or missed row behind Trouble, if there is one.
	Setback *Row
}

// A cursor is one of these marks and the last slug given.
const (
	amongTroubled = "t."
	amongRest     = "s."
)

// ListFlows returns one page of flows.
func (s *Service) ListFlows(ctx context.Context, who auth.Actor, query FlowQuery) (*FlowPage, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	var problems problem.List
	limit := usecase.PageLimit(query.Limit, &problems)
	state := usecase.OneOf("state", query.State, []authoring.State{authoring.StateLive, authoring.StatePaused, authoring.StateDraft, InTrouble, ForOperators}, &problems)
	sections, after := query.position(&problems)
	if problems != nil {
		return nil, problems
	}
	r := s.store.Read(ctx)
	now := s.Instant()
	var rows []*store.Flow
	var cursors []string
	for _, section := range sections {
		filter := store.FlowFilter{
			Search: query.Search, Tag: strings.TrimSpace(query.Tag), Only: who.Reach.Only(), Operators: state == ForOperators,
			Live: state == authoring.StateLive, Paused: state == authoring.StatePaused, Unpublished: state == authoring.StateDraft,
			Troubled: section == amongTroubled || state == InTrouble, Untroubled: section == amongRest && query.TroubleFirst,
		}
		if len(rows) > limit || filter.Troubled && filter.Untroubled {
			break
		}
		found, err := r.Flows(filter, after, now, limit+1-len(rows))
		if err != nil {
			return nil, err
		}
		for _, row := range found {
			rows = append(rows, row)
			cursors = append(cursors, section+row.Slug)
		}
		after = ""
	}
	page := &FlowPage{}
	if len(rows) > limit {
		rows = rows[:limit]
		page.NextCursor = cursors[limit-1]
	}
	recent := 1
	if query.Outcomes {
		recent = RecentOutcomes
	}
	var err error
	page.Flows, err = s.listFlows(r, rows, now, recent)
	return page, err
}

// position returns the sections that are left to list, and the slug after which the first goes on.
func (q FlowQuery) position(problems *problem.List) (sections []string, after string) {
	sections = []string{amongRest}
	if q.TroubleFirst {
		sections = []string{amongTroubled, amongRest}
	}
	cursor := strings.TrimSpace(q.Cursor)
	if cursor == "" {
		return sections, ""
	}
	for i, section := range sections {
		if after, ok := strings.CutPrefix(cursor, section); ok {
			return sections[i:], after
		}
	}
	problems.Add("cursor", "%q is not a cursor that this list gave. Leave it out to start from the first flow.", cursor)
	return nil, ""
}

// RefreshFlows returns the flows of a page again, in the same order. Any that were deleted have a DeletedAt.
func (s *Service) RefreshFlows(ctx context.Context, who auth.Actor, ids []int64) ([]ListedFlow, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.FlowsByID(ids[:min(len(ids), usecase.PageSize)])
	if err != nil {
		return nil, err
	}
	slices.SortFunc(rows, func(a, b *store.Flow) int { return slices.Index(ids, a.ID) - slices.Index(ids, b.ID) })
	return s.listFlows(r, rows, s.Instant(), RecentOutcomes)
}

// HoldFlows rearranges a page for someone who is about to click on it: the flows that they see stay in their
// places, even if deleted or no longer a match, and new ones follow where there is room.
func (s *Service) HoldFlows(ctx context.Context, who auth.Actor, page *FlowPage, shown []int64) error {
	held, err := s.RefreshFlows(ctx, who, shown)
	for _, f := range page.Flows {
		if len(held) < usecase.PageSize && !slices.Contains(shown, f.ID) {
			held = append(held, f)
		}
	}
	page.Flows = held
	return err
}

// Tags returns the first few hundred tags in use.
func (s *Service) Tags(ctx context.Context, who auth.Actor) ([]string, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	return s.store.Read(ctx).Tags(300)
}

func (s *Service) listFlows(r *store.Reader, rows []*store.Flow, now ledger.Millis, outcomes int) ([]ListedFlow, error) {
	ids := flowIDs(rows)
	triggers, triggersErr := r.Triggers(ids...)
	everything, pauseErr := usecase.GlobalPauseIn(r, now)
	triggersOf := map[int64][]*store.Trigger{}
	for _, trigger := range triggers {
		triggersOf[trigger.FlowID] = append(triggersOf[trigger.FlowID], trigger.AsOf(now))
	}
	listed := make([]ListedFlow, len(rows))
	byID := map[int64]*ListedFlow{}
	for i, row := range rows {
		f := &listed[i]
		f.Head = authoring.HeadOf(row, now)
		f.State = authoring.StateOf(f.Head, triggersOf[row.ID], everything.Until != 0, now)
		byID[row.ID] = f
	}
	documentsErr := addDocuments(r, listed)
	ahead, aheadErr := s.lookAhead(r, ledger.Grid{}, now)
	for id, f := range byID {
		env := ahead.envOf(f.Document)
		if f.LiveVersionID != 0 {
			f.Freeze, _ = env.Freezes.At(now)
		}
		for _, trigger := range triggersOf[id] {
			trigger.NextAt = authoring.NextRunAt(trigger, f.Document, env)
			f.addTrigger(trigger, now)
		}
	}
	recent, recentErr := r.RecentRuns(ids, now, outcomes)
	fates, fatesErr := r.Fates(recent, 0, ledger.Forever)
	for _, run := range recent {
		f := byID[run.FlowID]
		f.Recent = append(f.Recent, rowOf(run, fates[run.ID]))
	}
	return listed, cmp.Or(triggersErr, pauseErr, recentErr, fatesErr, documentsErr, aheadErr, addTroubles(r, byID, ids, now))
}

// addTroubles goes by the incidents that alerts go by, so that the two agree.
func addTroubles(r *store.Reader, byID map[int64]*ListedFlow, ids []int64, now ledger.Millis) error {
	incidents, err := r.Troubles(ids)
	if err != nil || len(incidents) == 0 {
		return err
	}
	runs, err := r.IncidentRuns(incidents)
	for _, incident := range incidents {
		f := byID[incident.FlowID]
		f.Troubled = true
		f.Trouble = cmp.Or(f.Trouble, incident.Reason, "It "+alert.Trouble(incident, now))
		i := slices.IndexFunc(runs, func(run *store.Run) bool { return run.ID == incident.RunID && run.Status != ledger.Skipped })
		if i >= 0 && f.Setback == nil && string(runs[i].Status) == incident.Kind {
			f.Setback = new(rowOf(runs[i], store.Fate{}))
		}
	}
	return err
}

func (f *ListedFlow) addTrigger(t *store.Trigger, now ledger.Millis) {
	f.Troubled = f.Troubled || t.Fault != ""
	if t.Trial {
		return
	}
	f.LastFireAt = max(f.LastFireAt, t.LastFireAt)
	f.Fault = cmp.Or(f.Fault, t.Fault)
	switch {
	case t.VersionID == 0:
	case t.Pause.InForce(now):
		f.PausedTriggers++
	case f.State == authoring.StateLive && t.Fault == "" && t.NextAt != 0:
		f.NextAt = min(cmp.Or(f.NextAt, t.NextAt), t.NextAt)
	}
}

func addDocuments(r *store.Reader, listed []ListedFlow) error {
	var versions, unpublished []int64
	for _, f := range listed {
		if f.LiveVersionID != 0 {
			versions = append(versions, f.LiveVersionID)
		} else {
			unpublished = append(unpublished, f.ID)
		}
	}
	live, err := versionDocuments(r, versions)
	if err != nil {
		return err
	}
	drafts, err := r.Drafts(unpublished)
	for i, f := range listed {
		listed[i].Document = live[f.LiveVersionID]
		if f.LiveVersionID == 0 {
			// One that cannot be read is listed without a schedule, so that it can still be deleted.
			listed[i].Document, _ = flow.Decode([]byte(drafts[f.ID]))
		}
	}
	return err
}
