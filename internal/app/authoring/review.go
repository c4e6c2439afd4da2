package authoring

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/flow/diff"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
)

// reviewedRuns is how many runs of each kind a review lists. It counts them all.
const reviewedRuns = 100

// A Review is what would happen if a document went live now.
type Review struct {
	// Live is the number of the version that it would replace, or 0.
	Live    int64         `json:"live"`
	Changes []diff.Change `json:"changes"`
	// Problems would have it refused. While there are any, Triggers is empty.
	Problems problem.List    `json:"problems,omitempty"`
	Triggers []TriggerReview `json:"triggers"`
	Lock     *LockReview     `json:"lock,omitempty"`
	// Notices says that the flow reads state which nothing sets, or that its runs may lose each other's.
	Notices []string `json:"notices,omitempty"`
	// Paused says that the flow, or everything, is paused, which publishing does not change.
	Paused bool `json:"paused,omitempty"`
}

// A TriggerReview is what would become of one trigger's runs in the next 30 days. Times are in its zone.
type TriggerReview struct {
	ID       string `json:"id"`
	Name     string `json:"name,omitempty"`
	Timezone string `json:"timezone" doc:"Empty for a trigger that is no schedule, whose runs cannot be foreseen."`
	// Was and Is are the schedule in words. Was is empty for a new trigger, and Is for a removed one.
	Was string `json:"was,omitempty"`
	Is  string `json:"is,omitempty"`
	// AtOnce words the rules that fire the moment that it goes live.
	AtOnce []string `json:"at_once,omitempty"`
	// Missed words the once rules whose time and grace have passed, which are recorded as missed.
	Missed []string `json:"missed,omitempty"`
	// Notices says that a freeze skips runs, that the zone's name misleads, or that coming holidays are estimated or missing.
	Notices []string `json:"notices,omitempty"`
	Paused  bool     `json:"paused,omitempty"`

	Added     ReviewedRuns `json:"added"`
	Dropped   ReviewedRuns `json:"dropped"`
	Moved     ReviewedRuns `json:"moved"`
	Unchanged int          `json:"unchanged"`
	// Until is the end of the comparison. Cut says that there were so many runs that it came early.
	Until time.Time `json:"until,omitzero"`
	Cut   bool      `json:"cut,omitempty"`
}

// Foreseen reports whether the runs were compared, which takes a schedule before or after.
func (t TriggerReview) Foreseen() bool { return t.Timezone != "" }

// ReviewedRuns counts runs and lists the first of them.
type ReviewedRuns struct {
	Count int           `json:"count"`
	First []ReviewedRun `json:"first,omitempty"`
}

// A ReviewedRun is a planned time. From is where a moved one was.
type ReviewedRun struct {
	At   time.Time `json:"at"`
	From time.Time `json:"from,omitzero"`
}

// Review compares a document, which need not be saved, with what is live under a slug, which need not exist.
func (s *Service) Review(ctx context.Context, who auth.Actor, slug string, document flow.Document) (Review, error) {
	return s.reviewAmong(ctx, who, slug, document, nil)
}

// reviewAmong is Review for a document that would go live together with some files.
func (s *Service) reviewAmong(ctx context.Context, who auth.Actor, slug string, document flow.Document, files []FlowFile) (Review, error) {
	f, err := s.Flow(ctx, who, slug)
	if err != nil && !errors.Is(err, refusal.ErrNotFound) {
		return Review{}, err
	}
	everything, err := s.GlobalPause(ctx)
	if err != nil {
		return Review{}, err
	}
	live := cmp.Or(f.Live, &flow.Document{})
	review := Review{
		Live: f.LiveNumber, Changes: append([]diff.Change{}, diff.Between(*live, document)...),
		Problems: s.problemsAmong(ctx, who, FlowFile{Slug: slug, Document: document}, files),
		Triggers: []TriggerReview{}, Paused: f.Pause.InForce(s.Instant()) || everything.InForce(s.Instant()),
	}
	if len(review.Problems) > 0 {
		return review, nil
	}
	review.Lock, err = s.reviewLock(ctx, who, slug, document.Lock)
	if err != nil {
		return Review{}, err
	}
	review.Notices, err = s.stateNotices(ctx, f, document)
	if err != nil {
		return Review{}, err
	}
	r := s.store.Read(ctx)
	freezes := freezesFor(r, document.Tags, s.Instant())
	for i, trigger := range document.Triggers {
		review.Triggers = append(review.Triggers, s.reviewTrigger(ctx, f, triggerIn(live, trigger.ID), &document.Triggers[i], freezes))
	}
	for i, trigger := range live.Triggers {
		if triggerIn(&document, trigger.ID) == nil {
			review.Triggers = append(review.Triggers, s.reviewTrigger(ctx, f, &live.Triggers[i], nil, nil))
		}
	}
	return review, r.Failure()
}

func triggerIn(document *flow.Document, id string) *flow.Trigger {
	if i := slices.IndexFunc(document.Triggers, func(t flow.Trigger) bool { return t.ID == id }); i >= 0 {
		return &document.Triggers[i]
	}
	return nil
}

// reviewTrigger compares two forms of a trigger, either of which may be nil. The freezes are those of the new one.
func (s *Service) reviewTrigger(ctx context.Context, f Flow, was, is *flow.Trigger, freezes ledger.Freezes) TriggerReview {
	trigger := cmp.Or(is, was)
	env := s.ScheduleEnv(ctx, f, trigger.ID)
	env.Started = int(f.Triggers[trigger.ID].Started)
	review := TriggerReview{ID: trigger.ID, Name: trigger.Name, Paused: f.Triggers[trigger.ID].Pause.InForce(s.Instant())}
	var before, after *schedule.Plan
	loc := time.UTC
	if was != nil {
		review.Was = was.Summary()
		env.Freezes = f.Freezes
		// A live trigger that no longer compiles fires nothing.
		before, _ = schedule.Compile(was.Schedule, env)
		if before != nil {
			loc = before.Location()
		}
	}
	if is != nil {
		review.Is = is.Summary()
		env.Freezes = freezes
		if !is.IsSchedule() {
			review.Notices = freezeNotices(freezes, env.Now)
		}
		after, _ = schedule.Compile(is.Schedule, env)
		if after != nil {
			loc = after.Location()
			words := schedule.Summaries(is.Schedule)
			for _, start := range after.StartsOnPublish() {
				review.AtOnce = append(review.AtOnce, words[start.Rule])
			}
			for _, notice := range after.SettingNotices() {
				review.Notices = append(review.Notices, notice.Text)
			}
			for _, overdue := range after.Overdue() {
				if overdue.Missed {
					review.Missed = append(review.Missed, words[overdue.Rule])
				}
			}
		}
	}
	if !trigger.IsSchedule() && before == nil {
		return review
	}
	changes := schedule.Compare(before, after, env.Now)
	single := func(t schedule.Time) ReviewedRun { return ReviewedRun{At: t.At.In(loc)} }
	review.Added = countRuns(changes.Added, single)
	review.Dropped = countRuns(changes.Dropped, single)
	review.Moved = countRuns(changes.Moved, func(m schedule.Move) ReviewedRun { return ReviewedRun{m.To.At.In(loc), m.From.At.In(loc)} })
	review.Timezone = loc.String()
	review.Unchanged = changes.Unchanged
	review.Until = changes.Until.In(loc)
	review.Cut = changes.Cut
	return review
}

func countRuns[T any](all []T, convert func(T) ReviewedRun) ReviewedRuns {
	runs := ReviewedRuns{Count: len(all)}
	for _, each := range all[:min(len(all), reviewedRuns)] {
		runs.First = append(runs.First, convert(each))
	}
	return runs
}

// ByHand reports whether the document has no trigger, and so is only started by hand.
func (r Review) ByHand() bool {
	return !slices.ContainsFunc(r.Triggers, func(t TriggerReview) bool { return t.Is != "" })
}
