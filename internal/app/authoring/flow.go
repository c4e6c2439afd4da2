package authoring

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/mail"
	"sync"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/problem"
	"belfry/internal/schedule"
	"belfry/internal/store"
	"belfry/internal/trigger/scheduled"
)

// A Flow is a flow with its documents and the state of its triggers.
type Flow struct {
	Head
	State State
	Draft flow.Document
	// Live is the published version's document, or nil.
	Live *flow.Document
	// Triggers is the state of each trigger that has been published, by id.
	Triggers map[string]Trigger
	// Freezes is the present and coming ones of the live version.
	Freezes ledger.Freezes
}

// A Trigger is the state of a published trigger. Pause is zero unless it is in force.
type Trigger struct {
	ID   int64
	Name string
	// Live says that it is in the live version.
	Live  bool
	Pause ledger.Pause
	// Fault says why it is set aside, or is "".
	Fault string
	// NextAt is its next time unless a pause stops that, or 0.
	NextAt, LastFireAt, LastSuccessAt ledger.Millis
	// Started counts its scheduled runs, and OverlapSkips the times that it skipped for overlap.
	Started, OverlapSkips int64
	// Rules is what its rules remember, for schedule.Env.States.
	Rules schedule.States
}

// Flow returns one flow.
func (s *Service) Flow(ctx context.Context, who auth.Actor, slug string) (Flow, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Flow{}, err
	}
	r := s.store.Read(ctx)
	row, err := usecase.FindFlow(r, slug)
	if err != nil {
		return Flow{}, err
	}
	if err := authorizeOn(who, access.Read, row); err != nil {
		return Flow{}, err
	}
	// The draft is read after its revision, so a save in between shows as a conflict and is never overwritten.
	return s.FlowIn(r, row)
}

// FlowIn is Flow for a row that has been found already.
func (s *Service) FlowIn(r *store.Reader, row *store.Flow) (Flow, error) {
	draft, err := DraftOf(r, row)
	if err != nil {
		return Flow{}, err
	}
	return s.flowWith(r, row, draft)
}

func (s *Service) flowWith(r *store.Reader, row *store.Flow, draft flow.Document) (Flow, error) {
	now := s.Instant()
	f := Flow{Head: HeadOf(row, now), Draft: draft, Triggers: map[string]Trigger{}}
	if row.LiveVersionID == 0 {
		f.State = StateOf(f.Head, nil, false, now)
		return f, nil
	}
	version, err := r.Version(row.LiveVersionID)
	if err != nil {
		return Flow{}, fmt.Errorf("reading the live version of %s: %w", row.Slug, err)
	}
	// A version that cannot be read shows as its triggers' fault, and publishing again repairs it.
	live, err := flow.Decode([]byte(version.Document))
	if err == nil {
		f.Live = &live
	}
	triggers, err := r.Triggers(row.ID)
	if err != nil {
		return Flow{}, err
	}
	f.Freezes = freezesFor(r, live.Tags, now)
	env := schedule.Env{Now: now.Time(), Calendar: s.engine.Calendars(r), Freezes: f.Freezes}
	for _, stored := range triggers {
		if !stored.Trial {
			t := triggerOf(stored, now)
			t.NextAt = NextRunAt(stored.AsOf(now), live, env)
			f.Triggers[stored.Name] = t
		}
	}
	everything, err := usecase.GlobalPauseIn(r, now)
	f.State = StateOf(f.Head, triggers, everything.Until != 0, now)
	return f, cmp.Or(err, r.Failure())
}

func triggerOf(stored *store.Trigger, now ledger.Millis) Trigger {
	row := stored.AsOf(now)
	t := Trigger{
		ID: row.ID, Name: row.Name, Live: row.VersionID != 0, Pause: usecase.InForce(row.Pause, now), Fault: row.Fault,
		NextAt: row.NextAt, LastFireAt: row.LastFireAt, LastSuccessAt: row.LastSuccessAt, Started: row.Started, OverlapSkips: row.OverlapSkips,
	}
	t.Rules, _ = scheduled.States(stored.States) // state that cannot be read shows as the trigger's fault
	return t
}

// DraftOf reads a flow's draft.
func DraftOf(r *store.Reader, row *store.Flow) (flow.Document, error) {
	stored, err := r.Draft(row.ID)
	if err != nil {
		return flow.Document{}, err
	}
	return flow.Decode(stored)
}

// ChangeFlow runs change on a locked flow, if who may take the action, and saves the flow.
func (s *Service) ChangeFlow(ctx context.Context, who auth.Actor, action access.Action, slug string, change func(*usecase.Change, *store.Flow) error) error {
	if err := access.Authorize(who, action, access.Any); err != nil {
		return err
	}
	return usecase.Transact(ctx, s.engine, func(c *usecase.Change) error {
		row, err := c.FindAndLockFlow(slug)
		if err != nil {
			return err
		}
		if err := authorizeOn(who, action, row); err != nil {
			return err
		}
		before := *row
		if err := change(c, row); err != nil || *row == before {
			return err
		}
		return c.SaveFlow(row)
	})
}

// MayChange is Rights.Change for a stored flow.
func (s *Service) MayChange(r *store.Reader, who auth.Actor, row *store.Flow, incoming ...flow.Document) error {
	if access.Allowed(who, access.Approve) {
		return nil
	}
	var f Flow
	if row.Revision > 0 {
		var err error
		if f, err = s.FlowIn(r, row); err != nil {
			return err
		}
	}
	return RightsIn(r, who).Change(f, incoming...)
}

// Validate returns all that keeps a document from being published here.
func (s *Service) Validate(ctx context.Context, document flow.Document) problem.List {
	return flow.Validate(document, s.flowEnv(s.store.Read(ctx)))
}

// ValidateSteps is the part of Validate that keeps a draft from being run by hand.
func (s *Service) ValidateSteps(ctx context.Context, document flow.Document) problem.List {
	return flow.ValidateSteps(document, s.flowEnv(s.store.Read(ctx)))
}

func (s *Service) flowEnv(r *store.Reader) flow.Env {
	return flow.Env{
		Now: s.Now(), Calendar: s.engine.Calendars(r), MinInterval: s.config.MinInterval, NoCommands: s.config.NoCommands,
		Secrets: usecase.Among(r.SecretNames), Channels: usecase.Among(r.ChannelNames), OnServer: true,
		Recipients:  func(channel string, to []*mail.Address) error { return s.vault.CheckRecipients(r, channel, to) },
		Connections: sync.OnceValues(r.ConnectionKinds),
		Variables:   usecase.Among(r.VariableNames),
	}
}

// ScheduleEnv is what a trigger of a flow is compiled in to preview it: the stored calendars, and
// the anchors of its live rules. The zero Flow gives a trigger that was never published.
func (s *Service) ScheduleEnv(ctx context.Context, f Flow, trigger string) schedule.Env {
	return schedule.Env{
		Now: s.Now(), States: f.Triggers[trigger].Rules, Calendar: s.engine.Calendars(s.store.Read(ctx)),
		Replaces: func() []schedule.Trigger { return flow.SchedulesIn(cmp.Or(f.Live, &flow.Document{}).Triggers) },
	}
}

// DeleteFlow removes a flow's schedules and cancels its unfinished runs. Its past runs stay until they expire.
func (s *Service) DeleteFlow(ctx context.Context, who auth.Actor, slug string) error {
	ctx = store.WithReserve(ctx)
	for more := true; more; {
		err := s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) (err error) {
			if err := s.MayChange(&c.Reader, who, row); err != nil {
				return err
			}
			more, err = c.Engine.ShortenQueues(row)
			return err
		})
		if err != nil {
			return err
		}
		// Once runs have ended for the deletion, it must follow, whether or not the caller still waits.
		ctx = context.WithoutCancel(ctx)
	}
	return s.ChangeFlow(ctx, who, access.EditFlow, slug, func(c *usecase.Change, row *store.Flow) error {
		if err := s.MayChange(&c.Reader, who, row); err != nil {
			return err
		}
		if err := c.Engine.Remove(row); err != nil {
			return err
		}
		if err := c.DeleteAddresses(row.ID); err != nil {
			return err
		}
		row.DeletedAt = c.Now()
		row.TrialUntil = 0
		if err := errors.Join(c.DeleteDraft(row.ID), c.DeleteReplacedDrafts(row.ID), c.IndexFlow(row), c.ForgetAlerts(row.ID), c.DeleteFlowState(row.ID)); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "deleted flow", slug, "")
	})
}
