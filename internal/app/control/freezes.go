package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/format"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/zone"
)

// mostFreezes bounds those that have yet to end, as each firing reads them all.
const mostFreezes = 100

// A FreezeState says where a freeze stands.
type FreezeState string

// The states of a freeze.
const (
	FreezePlanned FreezeState = "planned"
	FreezeActive  FreezeState = "active"
	FreezeEnded   FreezeState = "ended"
)

// A Freeze is a planned stop.
type Freeze struct {
	ledger.Freeze
	State FreezeState
	// Zone is the one in which its dates were given.
	Zone    *time.Location
	SavedBy string
	SavedAt ledger.Millis
	// UnusedTags is those of its tags that no flow has, and which may be mistyped.
	UnusedTags []string
}

// A FreezeRequest is a freeze as it was typed.
type FreezeRequest struct {
	Name string
	// From is by default now. A date alone as Until includes that day. Both are in Timezone, unless they have an offset.
	From, Until, Timezone string
	Tags                  []string
	Note                  string
	// OnlyNew refuses to replace a freeze.
	OnlyNew bool
}

func freezeKey(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// Freezes lists the freezes in order of their start, with those that ended of late.
func (s *Service) Freezes(ctx context.Context, who auth.Actor) ([]Freeze, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	rows, err := r.SavedFreezes()
	if err != nil {
		return nil, err
	}
	freezes := usecase.Views(rows, func(row *store.Freeze) Freeze { return s.freezeOf(r, row) })
	return freezes, r.Failure()
}

// Freeze returns one freeze.
func (s *Service) Freeze(ctx context.Context, who auth.Actor, name string) (Freeze, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Freeze{}, err
	}
	r := s.store.Read(ctx)
	row, err := r.SavedFreeze(freezeKey(name))
	if err != nil {
		return Freeze{}, refusal.IfMissing(err, "freeze %q", name)
	}
	return s.freezeOf(r, row), r.Failure()
}

// freezeOf leaves an error with r.
func (s *Service) freezeOf(r *store.Reader, row *store.Freeze) Freeze {
	freeze := Freeze{Freeze: row.Planned(), Zone: time.UTC, SavedBy: row.SavedBy, SavedAt: row.SavedAt}
	switch now := s.Instant(); {
	case now < freeze.From:
		freeze.State = FreezePlanned
	case now < freeze.Until:
		freeze.State = FreezeActive
	default:
		freeze.State = FreezeEnded
	}
	if loc, err := zone.Load(row.Timezone); err == nil {
		freeze.Zone = loc
	}
	for _, tag := range freeze.Tags {
		tagged, err := r.Flows(store.FlowFilter{Tag: tag}, "", s.Instant(), 1)
		r.Fail(err)
		if len(tagged) == 0 {
			freeze.UnusedTags = append(freeze.UnusedTags, tag)
		}
	}
	return freeze
}

// SaveFreeze plans a freeze, or changes one from now on. Times that have passed keep their records.
func (s *Service) SaveFreeze(ctx context.Context, who auth.Actor, request FreezeRequest) (Freeze, error) {
	if err := access.Authorize(who, access.PauseAll, access.Any); err != nil {
		return Freeze{}, err
	}
	row, err := request.read(s.Now())
	if err != nil {
		return Freeze{}, err
	}
	row.SavedBy = who.Name
	err = usecase.TransactAll(store.WithReserve(ctx), s.engine, func(c *usecase.Change) error {
		saved, err := c.SavedFreezes()
		if err != nil {
			return err
		}
		if err := checkAmong(saved, row, request.OnlyNew, c.Now()); err != nil {
			return err
		}
		if err := c.Engine.SaveFreeze(row); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "saved freeze", row.Name, freezeWords(row.Planned()))
	})
	if err != nil {
		return Freeze{}, err
	}
	return s.Freeze(ctx, who, row.Name)
}

// checkAmong finds what is wrong with a freeze beside those that are saved.
func checkAmong(saved []*store.Freeze, row store.Freeze, onlyNew bool, now ledger.Millis) error {
	exists := false
	othersToCome := 0
	for _, other := range saved {
		if other.Name == row.Name {
			exists = true
		} else if other.UntilAt > now {
			othersToCome++
		}
	}
	switch {
	case exists && onlyNew:
		return problem.New("name", "there is a freeze named %s already", row.Name)
	case !exists && row.UntilAt <= now:
		return problem.New("until", "the end has passed, so this would stop nothing")
	case othersToCome >= mostFreezes:
		return refusal.New(refusal.ErrConflict, "There are %d freezes that have yet to end, which is the limit.", mostFreezes)
	}
	return nil
}

func freezeWords(f ledger.Freeze) string {
	flows := "all flows"
	if len(f.Tags) > 0 {
		flows = "tagged " + format.Joined(f.Tags, "or")
	}
	return strings.TrimSpace(fmt.Sprintf("%s, %s to %s. %s", flows, format.Exact(f.From.Time()), format.Exact(f.Until.Time()), f.Note))
}

// DeleteFreeze calls a freeze off, or ends it now. The times that it skipped are not made up.
func (s *Service) DeleteFreeze(ctx context.Context, who auth.Actor, name string) error {
	if err := access.Authorize(who, access.PauseAll, access.Any); err != nil {
		return err
	}
	return usecase.TransactAll(store.WithReserve(ctx), s.engine, func(c *usecase.Change) error {
		if err := c.Engine.DeleteFreeze(freezeKey(name)); err != nil {
			return refusal.IfMissing(err, "freeze %q", name)
		}
		return s.Audit(c.Tx, who, "deleted freeze", freezeKey(name), "")
	})
}

func (r FreezeRequest) read(now time.Time) (store.Freeze, error) {
	var problems problem.List
	row := store.Freeze{Name: freezeKey(r.Name)}
	if row.Name == "" {
		problems.Add("name", "give the freeze a name, such as year-end")
	} else if flow.CheckSlug(row.Name) != nil {
		problems.Add("name", "use up to %d letters, digits, - and _, as in %s", flow.MaxSlug, flow.Slug(row.Name))
	}
	r.readSpan(&row, now, &problems)
	row.SetTags(r.readTags(&problems))
	note, err := authoring.CleanNote(r.Note)
	row.Note = note
	return row, cmp.Or(problems.Err(), err)
}

func (r FreezeRequest) readSpan(row *store.Freeze, now time.Time, problems *problem.List) {
	loc, err := zone.Load(r.Timezone)
	if err != nil {
		problems.Add("timezone", "%v", err)
		return
	}
	from := now
	if strings.TrimSpace(r.From) != "" {
		from, err = schedule.ParseTime(r.From, loc)
	}
	if err != nil {
		problems.Add("from", "%v", err)
	}
	until, err := schedule.ParseEnd(r.Until, loc)
	switch {
	case strings.TrimSpace(r.Until) == "":
		problems.Add("until", "give the last day, or the time at which it ends; a stop with no end is a pause")
	case err != nil:
		problems.Add("until", "%v", err)
	case !until.After(from):
		problems.Add("until", "the end must come after the start")
	}
	row.Timezone = loc.String()
	row.FromAt = max(ledger.At(from), 1)
	row.UntilAt = ledger.At(until)
}

// readTags refuses an empty tag, as leaving it out could widen the freeze to all flows.
func (r FreezeRequest) readTags(problems *problem.List) []string {
	if len(r.Tags) > flow.MaxTags {
		problems.Add("tags", "%d tags are more than the limit of %d", len(r.Tags), flow.MaxTags)
	}
	var tags []string
	for _, typed := range r.Tags {
		tag := ledger.FoldTag(typed)
		switch {
		case tag == "":
			problems.Add("tags", "a tag is empty; to stop all flows, give none")
		case utf8.RuneCountInString(tag) > flow.MaxTag || strings.ContainsFunc(tag, unicode.IsControl):
			problems.Add("tags", "%.60q is no tag: one has up to %d characters, on one line", tag, flow.MaxTag)
		case !slices.Contains(tags, tag):
			tags = append(tags, tag)
		}
	}
	return tags
}
