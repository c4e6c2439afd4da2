package history

import (
	"cmp"
	"context"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

const (
	// listedWaits is how many of a flow's waiting periods a Chain has, and listedEffects how many rows a run is said to have led to.
	listedWaits   = 20
	listedEffects = 50
)

// A Chain is one flow's place among those that follow one another. It goes by live versions.
type Chain struct {
	// After is the flows that it follows, and Followers those that follow it.
	After, Followers []ChainLink
	// Waits is its hours and days that still lack a success, latest first.
	Waits []Wait
}

// Empty reports whether the flow is in no chain.
func (c Chain) Empty() bool { return len(c.After)+len(c.Followers) == 0 }

// A ChainLink is a neighbour in a Chain.
type ChainLink struct {
	Slug, Name string
	// Hitch says why a flow that is followed will not succeed by itself, or is "".
	Hitch Hitch
}

// A Hitch is a word for why a flow does not run.
type Hitch string

// The hitches.
const (
	HitchDeleted Hitch = "deleted"
	HitchDraft   Hitch = "not published"
	HitchPaused  Hitch = "paused"
)

// A Wait is an hour or a day for which a trigger has yet to hear from some flows.
type Wait struct {
	Trigger string
	// Period is the name that its run will see, and Words that for people.
	Period, Words string
	Succeeded     []LinkedRun
	Lacking       []string
	// PlannedAt is where its row will stand if it is missed, which it is at Until.
	PlannedAt, Until ledger.Millis
}

// A LinkedRun is a row of another flow's ledger.
type LinkedRun = store.LinkedRun

// Chain returns what a flow follows and waits for, and what follows it.
func (s *Service) Chain(ctx context.Context, who auth.Actor, slug string) (Chain, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Chain{}, err
	}
	if !who.Reach.HasSlug(slug) {
		return Chain{}, access.OutOfReach(slug)
	}
	r := s.store.Read(ctx)
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return Chain{}, err
	}
	now := s.Instant()
	chains, err := chainsOf(r, who, []authoring.Head{authoring.HeadOf(row, now)}, now)
	return chains[row.ID], err
}

// chainsOf returns chains by their flows' IDs.
func chainsOf(r *store.Reader, who auth.Actor, flows []authoring.Head, now ledger.Millis) (map[int64]Chain, error) {
	follows, err := r.Follows(usecase.Views(flows, func(f authoring.Head) int64 { return f.ID }))
	if err != nil {
		return nil, err
	}
	followers, err := r.Followers(usecase.Views(flows, func(f authoring.Head) string { return f.Slug }))
	if err != nil {
		return nil, err
	}
	followed, err := r.FlowsBySlug(usecase.Views(follows, func(f *store.Follow) string { return f.Followed }))
	if err != nil {
		return nil, err
	}
	chains := map[int64]Chain{}
	for _, f := range flows {
		var chain Chain
		for _, follower := range followers {
			if follower.Followed == f.Slug && who.Reach.HasSlug(follower.Slug) {
				chain.Followers = append(chain.Followers, ChainLink{Slug: follower.Slug, Name: cmp.Or(follower.Name, follower.Slug)})
			}
		}
		byTrigger := map[string][]string{}
		for _, follow := range follows {
			if follow.FlowID != f.ID {
				continue
			}
			byTrigger[follow.TriggerName] = append(byTrigger[follow.TriggerName], follow.Followed)
			chain.After = append(chain.After, linkTo(who, follow.Followed, followed, now))
		}
		chain.After = slices.Compact(chain.After)
		chain.Waits, err = waitsOf(r, f.ID, byTrigger)
		if err != nil {
			return nil, err
		}
		chains[f.ID] = chain
	}
	return chains, nil
}

// linkTo says no more of a flow that the caller may not see than its follower's document does.
func linkTo(who auth.Actor, slug string, among []*store.Flow, now ledger.Millis) ChainLink {
	link := ChainLink{Slug: slug, Name: slug}
	if !who.Reach.HasSlug(slug) {
		return link
	}
	i := slices.IndexFunc(among, func(row *store.Flow) bool { return row.Slug == slug })
	if i < 0 {
		link.Hitch = HitchDeleted
		return link
	}
	link.Name = cmp.Or(among[i].Name, slug)
	if among[i].LiveVersionID == 0 {
		link.Hitch = HitchDraft
	} else if among[i].Pause.InForce(now) {
		link.Hitch = HitchPaused
	}
	return link
}

// waitsOf is given the slugs that each of a flow's triggers follows.
func waitsOf(r *store.Reader, flowID int64, byTrigger map[string][]string) ([]Wait, error) {
	if len(byTrigger) == 0 {
		return nil, nil
	}
	periods, err := r.WaitingPeriods(flowID, listedWaits)
	var waits []Wait
	for _, period := range periods {
		successes := period.Succeeded()
		wait := Wait{
			Trigger: period.TriggerName, Period: period.Name, Words: period.Words, PlannedAt: period.PlannedAt,
			Lacking: successes.Lacking(byTrigger[period.TriggerName]),
		}
		if period.WakeAt != store.AtOnce {
			wait.Until = period.WakeAt
		}
		for _, slug := range byTrigger[period.TriggerName] {
			if success, succeeded := successes[slug]; succeeded {
				wait.Succeeded = append(wait.Succeeded, LinkedRun{ID: success.RunID, Slug: slug, Kept: true})
			}
		}
		if len(wait.Lacking) > 0 {
			waits = append(waits, wait)
		}
	}
	return waits, err
}

// addLinks names the successes that the row was made for, and the rows that were made for its own.
func (run *Run) addLinks(r *store.Reader, who auth.Actor) (err error) {
	if len(run.Document.Follows()) > 0 {
		run.After, err = r.CausesOf(run.ID)
	}
	if err != nil || run.Status != ledger.Succeeded {
		return err
	}
	effects, err := r.EffectsOf(run.ID, listedEffects)
	run.LedTo = slices.DeleteFunc(effects, func(effect LinkedRun) bool { return !who.Reach.HasSlug(effect.Slug) })
	return err
}

// addChains gives each row its chain.
func (t *Timeline) addChains(r *store.Reader, who auth.Actor) error {
	chains, err := chainsOf(r, who, usecase.Views(t.Rows, func(row TimelineRow) authoring.Head { return row.Head }), t.Now)
	for i := range t.Rows {
		t.Rows[i].Chain = chains[t.Rows[i].ID]
	}
	return err
}
