package history

import (
	"cmp"
	"container/heap"
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// The limits of an agenda, which bound its work whatever the number of flows.
const (
	AgendaFlows = 1000
	AgendaItems = 2500
	agendaReach = 366 * 24 * time.Hour
)

// An Agenda is the runs to come of some flows, in the coming year.
type Agenda struct {
	// Items are in order of time.
	Items []AgendaItem
	// CutAt is the first run that there was no room for, or zero. Up to it the agenda is whole.
	CutAt time.Time
	// MoreFlows says that only the first AgendaFlows, in order of slug, were looked at.
	MoreFlows bool
	// Freezes is those that stop any of the flows.
	Freezes ledger.Freezes
}

// An AgendaItem is one run of a trigger, or all its runs on a day that has many.
type AgendaItem struct {
	*AgendaTrigger
	// The times are in the trigger's zone.
	schedule.RunCount
	WholeDay bool
	// Note explains whatever is unusual about one run.
	Note string
}

// An AgendaTrigger is what the items of one trigger share.
type AgendaTrigger struct {
	ID   int64
	Slug string
	// Title is the flow's name, and the trigger's if the flow has several. Words is the schedule.
	Title, Words string
	Jitter       time.Duration
}

// Agenda lists what will run of the flow with a slug, of those with a tag or, given neither, of all.
func (s *Service) Agenda(ctx context.Context, who auth.Actor, slug, tag string) (Agenda, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Agenda{}, err
	}
	now := s.Instant()
	var agenda Agenda
	var sources []iter.Seq[AgendaItem]
	err := s.store.Snapshot(ctx, func(r *store.Reader) error {
		flows, err := agendaFlows(r, who.Reach, slug, tag, now)
		if err != nil {
			return err
		}
		agenda.MoreFlows = len(flows) > AgendaFlows
		ahead, err := s.lookAhead(r, ledger.Grid{From: now, To: now.Add(agendaReach)}, now)
		if err != nil {
			return err
		}
		// A page at a time, so that large documents are not all in memory together.
		for page := range slices.Chunk(flows[:min(len(flows), AgendaFlows)], 50) {
			found, err := ahead.agendaSources(r, page, &agenda)
			if err != nil {
				return err
			}
			sources = append(sources, found...)
		}
		return r.Failure()
	})
	if err != nil {
		return Agenda{}, err
	}
	for item := range inOrder(sources) {
		if len(agenda.Items) == AgendaItems {
			agenda.CutAt = item.First
			break
		}
		agenda.Items = append(agenda.Items, item)
	}
	return agenda, nil
}

func agendaFlows(r *store.Reader, reach *auth.Reach, slug, tag string, now ledger.Millis) ([]*store.Flow, error) {
	if slug == "" {
		return r.Flows(store.FlowFilter{Tag: tag, Published: true, Only: reach.Only()}, "", now, AgendaFlows+1)
	}
	row, err := r.Flow(slug)
	if errors.Is(err, store.ErrNotFound) || err == nil && !reach.Has(row.ID) {
		// An error would leave a deleted flow's runs standing in people's calendars.
		return nil, nil
	}
	return []*store.Flow{row}, err
}

// agendaSources returns the items of each live trigger of these flows, and adds their freezes to the agenda.
func (o outlook) agendaSources(r *store.Reader, flows []*store.Flow, agenda *Agenda) ([]iter.Seq[AgendaItem], error) {
	slugs := map[int64]string{}
	var versions []int64
	for _, row := range flows {
		slugs[row.ID] = row.Slug
		versions = append(versions, row.LiveVersionID)
	}
	documents, err := versionDocuments(r, versions)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		agenda.addFreezes(o.freezes.For(document.Tags))
	}
	triggers, err := r.Triggers(flowIDs(flows)...)
	var sources []iter.Seq[AgendaItem]
	for _, t := range triggers {
		document := documents[t.VersionID]
		resumed, within := o.afterPauses(t)
		if !within {
			continue
		}
		if plan, fires := resumed.compile(t, document); fires {
			sources = append(sources, resumed.items(plan, agendaTriggerOf(t, slugs[t.FlowID], document, plan)))
		}
	}
	return sources, err
}

func (a *Agenda) addFreezes(freezes ledger.Freezes) {
	for _, freeze := range freezes {
		if !slices.ContainsFunc(a.Freezes, func(listed ledger.Freeze) bool { return listed.Name == freeze.Name }) {
			a.Freezes = append(a.Freezes, freeze)
		}
	}
}

func agendaTriggerOf(t *store.Trigger, slug string, document flow.Document, plan livePlan) *AgendaTrigger {
	about := &AgendaTrigger{ID: t.ID, Slug: slug, Title: cmp.Or(document.Name, slug), Words: schedule.Summary(plan.written), Jitter: plan.Policy().Jitter}
	if len(document.Triggers) > 1 {
		about.Title += " (" + cmp.Or(plan.written.Name, t.Name) + ")"
	}
	return about
}

// A cursor is a source of items, at its next one.
type cursor struct {
	item AgendaItem
	next func() (AgendaItem, bool)
}

// cursors is a heap with the earliest item on top.
type cursors []*cursor

func (c cursors) Len() int      { return len(c) }
func (c cursors) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c cursors) Less(i, j int) bool {
	return cmp.Or(c[i].item.First.Compare(c[j].item.First), cmp.Compare(c[i].item.ID, c[j].item.ID)) < 0
}
func (c *cursors) Push(added any) { *c = append(*c, added.(*cursor)) }
func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

// inOrder merges sources, and asks each for no more than it needs.
func inOrder(sources []iter.Seq[AgendaItem]) iter.Seq[AgendaItem] {
	return func(yield func(AgendaItem) bool) {
		var waiting cursors
		advance := func(next func() (AgendaItem, bool)) {
			if item, more := next(); more {
				heap.Push(&waiting, &cursor{item: item, next: next})
			}
		}
		for _, source := range sources {
			next, stop := iter.Pull(source)
			defer stop()
			advance(next)
		}
		for len(waiting) > 0 {
			first := heap.Pop(&waiting).(*cursor)
			if !yield(first.item) {
				return
			}
			advance(first.next)
		}
	}
}
