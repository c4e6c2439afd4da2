package authoring

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

const defaultPreviewCount = 5

// A PreviewRequest asks what would fire were a trigger published at After, by default now.
type PreviewRequest struct {
	Trigger schedule.Trigger
	// Flow is the slug of a flow whose live rules keep their anchors, or "".
	Flow  string
	After time.Time
	Count int
}

// A Preview words each rule of a trigger and lists its next runs.
type Preview struct {
	Summaries []string
	Next      []schedule.Entry
	// Notices holds the doubts about its zone and its calendar.
	Notices []schedule.Notice
	Exports []schedule.Export
}

// Preview stores nothing. Problems with the trigger have paths below "trigger".
func (s *Service) Preview(ctx context.Context, who auth.Actor, request PreviewRequest) (Preview, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Preview{}, err
	}
	if slug := strings.TrimSpace(request.Flow); slug != "" && !who.Reach.HasSlug(slug) {
		return Preview{}, problem.New("flow", "%v", access.OutOfReach(slug))
	}
	r := s.store.Read(ctx)
	env, err := s.previewEnv(r, request.Flow, request.Trigger.ID)
	if errors.Is(err, refusal.ErrNotFound) {
		return Preview{}, problem.New("flow", "%v", err)
	} else if err != nil {
		return Preview{}, err
	}
	if !request.After.IsZero() {
		env.Now = request.After
		// Whoever names an instant wants only the times after it.
		env.Replaces = nil
	}
	plan, problems := schedule.Compile(request.Trigger, env)
	if err := r.Failure(); err != nil {
		return Preview{}, err
	}
	problems = problems.Under("trigger")
	if request.Count < 0 || request.Count > schedule.MaxPreview {
		problems.Add("count", "must be from 1 to 1,000, the limit of previewed times")
	}
	checkAfter(env.Now, &problems)
	if problems != nil {
		return Preview{}, problems
	}
	return PreviewOf(request.Trigger, plan, cmp.Or(request.Count, defaultPreviewCount)), nil
}

// PreviewOf describes a trigger that has been compiled.
func PreviewOf(trigger schedule.Trigger, plan *schedule.Plan, count int) Preview {
	next := slices.DeleteFunc(plan.Preview(count).Entries, func(e schedule.Entry) bool { return e.Skip != "" })
	return Preview{Summaries: schedule.Summaries(trigger), Next: next, Notices: plan.SettingNotices(next...), Exports: plan.Exports()}
}

// PlanDraft compiles a trigger as schedule.CompileDraft does, as if a flow published it now.
func (s *Service) PlanDraft(ctx context.Context, who auth.Actor, slug string, trigger schedule.Trigger) (*schedule.Plan, problem.List, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return nil, nil, err
	}
	r := s.store.Read(ctx)
	env, err := s.previewEnv(r, slug, trigger.ID)
	if err != nil {
		return nil, nil, err
	}
	plan, problems := schedule.CompileDraft(trigger, env)
	return plan, problems, r.Failure()
}

// previewEnv is the environment of a flow's trigger. With no id, that is its first live schedule.
func (s *Service) previewEnv(r *store.Reader, slug, id string) (schedule.Env, error) {
	fresh := schedule.Env{Now: s.Now(), Calendar: s.engine.Calendars(r), Replaces: func() []schedule.Trigger { return nil }}
	slug = strings.TrimSpace(slug)
	if slug == "" {
		fresh.Freezes = freezesFor(r, nil, s.Instant())
		return fresh, nil
	}
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return fresh, err
	}
	fresh.Freezes = freezesFor(r, row.TagList(), s.Instant())
	fresh.Replaces = func() []schedule.Trigger { return liveTriggers(r, row) }
	if id == "" {
		id = append(liveTriggers(r, row), schedule.Trigger{})[0].ID
	}
	triggers, err := r.Triggers(row.ID)
	for _, t := range triggers {
		if !t.Trial && t.Name == id {
			return WithState(fresh, t), err
		}
	}
	return fresh, err
}

// liveTriggers returns the live schedules. It may be called while a trigger compiles, so it leaves an error with r.
func liveTriggers(r *store.Reader, row *store.Flow) []schedule.Trigger {
	if row.LiveVersionID == 0 {
		return nil
	}
	stored, err := r.Version(row.LiveVersionID)
	if err != nil {
		r.Fail(err)
		return nil
	}
	live, _ := DecodeVersion(stored) // one that cannot be read fires nothing
	return flow.SchedulesIn(live.Flow.Triggers)
}

// WithState adds what a stored trigger remembers. State that cannot be read starts afresh, as on publishing.
func WithState(env schedule.Env, t *store.Trigger) schedule.Env {
	env.States, _ = scheduled.States(t.States)
	env.Started = int(t.AsOf(ledger.At(env.Now)).Started)
	return env
}
