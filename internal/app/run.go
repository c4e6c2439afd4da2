package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"belfry/internal/app/access"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/problem"
	"belfry/internal/runner"
	"belfry/internal/schedule"
	"belfry/internal/store"
)

// A Run is a row of the ledger with all that belongs to it.
type Run struct {
	store.Run
	Flow store.Flow
	// Document is the version that it runs.
	Document flow.Document
	Records  []runner.Record
	Fate     store.Fate
	// TriggerRemoved is as in ListedRun.
	TriggerRemoved bool
}

// Barred returns why someone may not rerun or resume the run, or nil. A time that did not run is made up on the live version.
func (r Run) Barred(rights Rights) error {
	if !r.Ran() && r.Version > 0 {
		return rights.Repeat(r.Flow, r.Flow.LiveVersionID, flow.Document{})
	}
	return rights.Repeat(r.Flow, r.VersionID, r.Document)
}

// Run returns one run, or one record of times that did not run.
func (a *App) Run(ctx context.Context, who auth.Actor, id int64) (Run, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Run{}, err
	}
	r := a.store.Read(ctx)
	row, owner, err := a.findRun(r, id)
	if err != nil {
		return Run{}, err
	}
	run := Run{Run: *row, Flow: *owner}
	// A damaged version or record is what the run's reason tells of, so the run is shown without it.
	version, err := r.Version(row.VersionID)
	if err == nil {
		run.Document, _ = flow.Decode([]byte(version.Document))
	} else if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
		return Run{}, err
	}
	if run.Fate, err = r.Fate(row); err != nil {
		return Run{}, err
	}
	removed, err := withRemovedTriggers(r, []*store.Run{row}, map[int64]*store.Flow{owner.ID: owner})
	if err != nil {
		return Run{}, err
	}
	run.TriggerRemoved = removed[id]
	stored, err := r.StepRecords(id)
	run.Records, _ = engine.DecodeRecords(stored)
	return run, err
}

func (a *App) findRun(r *store.Reader, id int64) (*store.Run, *store.Flow, error) {
	row, err := r.Run(id, a.now())
	if err != nil {
		return nil, nil, refusal.IfMissing(err, "run %d", id)
	}
	owner, err := r.FlowByID(row.FlowID)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the flow of run %d: %w", id, err)
	}
	return row, owner, nil
}

// A RunRequest says what to run by hand. Its zero value is the live version's first trigger, now.
type RunRequest struct {
	Trigger string
	Draft   bool
	// At has the run act as if it were planned for that time, which only for a draft may be in the future.
	At time.Time
}

// RunNow starts a run at once, paused or not.
func (a *App) RunNow(ctx context.Context, who auth.Actor, slug string, request RunRequest) (Run, error) {
	var run *store.Run
	err := a.changeFlow(ctx, who, access.RunFlow, slug, func(c *Change, row *store.Flow) error {
		if err := request.checkTime(c.Now().Time()); err != nil {
			return err
		}
		version, err := a.versionToRun(c, who, row, request.Draft)
		if err != nil {
			return err
		}
		trigger, err := chooseTrigger(version.Flow, request.Trigger)
		if err != nil {
			return err
		}
		if run, err = c.Engine.Start(row, engine.Request{Version: &version.Version, Trigger: trigger, At: store.At(request.At), Actor: who.Name}); err != nil {
			return err
		}
		// Waking a trial fires the draft, which takes more right than running what is live.
		if row.TrialUntil != 0 && a.mayChange(&c.Reader, who, row) == nil {
			draft, err := draftOf(&c.Reader, row)
			if err != nil {
				return err
			}
			if err := a.wakeTrial(c, who, row, draft); err != nil {
				return err
			}
		}
		return a.audit(c.Tx, who, "ran flow", slug, fmt.Sprintf("run %d", run.ID))
	})
	if err != nil {
		return Run{}, err
	}
	return a.Run(ctx, who, run.ID)
}

func (a *App) versionToRun(c *Change, who auth.Actor, row *store.Flow, draft bool) (Version, error) {
	if !draft {
		return liveVersion(&c.Reader, row)
	}
	// Steps can be tried while a rule is still half typed.
	document, err := a.checkedDraft(c, who, row, flow.ValidateSteps)
	if err != nil {
		return Version{}, err
	}
	version, err := snapshot(c, who, row, document)
	if err != nil {
		return Version{}, err
	}
	return Version{*version, document}, nil
}

func liveVersion(r *store.Reader, row *store.Flow) (Version, error) {
	if row.LiveVersionID == 0 {
		return Version{}, refusal.New(refusal.ErrConflict, "Flow %q is not published yet. Publish it, or run its draft.", row.Slug)
	}
	return numberedVersion(r, row, row.LiveNumber)
}

// chooseTrigger returns the id asked for or, by default, the first; "" in a flow that has none.
func chooseTrigger(document flow.Document, id string) (string, error) {
	if id == "" && len(document.Triggers) > 0 {
		return document.Triggers[0].ID, nil
	}
	if id != "" && !slices.ContainsFunc(document.Triggers, func(t schedule.Trigger) bool { return t.ID == id }) {
		return "", problem.New("trigger", "This version has no trigger %q.", id)
	}
	return id, nil
}

func unknownTrigger(err error, id string) error {
	if errors.Is(err, store.ErrNotFound) {
		return problem.New("trigger", "The live version has no trigger %q.", id)
	}
	return err
}

// changeRun runs change on a row of the ledger, with its flow locked, and audits it.
// change returns the run to answer with.
func (a *App) changeRun(ctx context.Context, who auth.Actor, id int64, action string,
	change func(*Change, *store.Flow, *store.Run) (*store.Run, error),
) (Run, error) {
	if err := access.Authorize(who, access.RunFlow, access.Any); err != nil {
		return Run{}, err
	}
	_, owner, err := a.findRun(a.store.Read(ctx), id)
	if err != nil {
		return Run{}, err
	}
	if owner.DeletedAt != 0 {
		return Run{}, refusal.New(refusal.ErrConflict, "The flow of run %d has been deleted.", id)
	}
	var result *store.Run
	err = a.changeFlow(ctx, who, access.RunFlow, owner.Slug, func(c *Change, locked *store.Flow) error {
		row, err := c.Run(id, c.Now())
		if err != nil {
			return refusal.IfMissing(err, "run %d", id)
		}
		if result, err = change(c, locked, row); err != nil {
			return err
		}
		return a.audit(c.Tx, who, action, owner.Slug, fmt.Sprintf("run %d", id))
	})
	if err != nil {
		return Run{}, err
	}
	return a.Run(ctx, who, result.ID)
}

// CancelRun ends an unfinished run. One with a step in flight shows as canceled a moment later.
func (a *App) CancelRun(ctx context.Context, who auth.Actor, id int64) (Run, error) {
	return a.changeRun(ctx, who, id, "canceled run", func(c *Change, _ *store.Flow, row *store.Run) (*store.Run, error) {
		if row.Finished() {
			return nil, refusal.New(refusal.ErrConflict, "Run %d has already ended: it is %s.", id, row.Status)
		}
		return row, c.Engine.Cancel(row, "Canceled by "+who.Name)
	})
}
