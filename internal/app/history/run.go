package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"belfry/internal/app/access"
	"belfry/internal/app/authoring"
	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/engine"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// A Run is a row of the ledger with all that belongs to it.
type Run struct {
	Row
	Flow authoring.Head
	// Document is the version that it runs.
	Document flow.Document
	Records  []runner.Record
	// Input is JSON that it was given in place of its trigger's input, or "".
	Input string
	// Inputs is JSON with the values of its inputs if it was given its own, or "".
	Inputs string
	// Request is as in runner.Fire.
	Request string
	// Dropped tells if the details are gone from Records.
	Dropped ledger.Drop
	// HeldAfterCrash says that it was recovered from a crash, and waits for a pause of everything to end.
	HeldAfterCrash bool
	// After is the successes of other flows that it was made for, and LedTo the rows that were made for its own.
	After, LedTo []LinkedRun
	// AheadInLine counts the runs that get its lock before it does.
	AheadInLine int64
	// TriggerRemoved is as in ListedRun.
	TriggerRemoved bool
}

// NewRun is a run as it has just been stored, before anything has happened to it.
func NewRun(row *store.Run, owner authoring.Head, document flow.Document) Run {
	return Run{Row: rowOf(row, store.Fate{}), Flow: owner, Document: document, Input: row.Input, Inputs: row.Inputs, Request: row.Request}
}

// InputValues returns $.inputs as it was given, or nil if the flow takes none or they are gone.
func (r Run) InputValues() flow.InputValues {
	if r.Dropped.Input {
		return nil
	}
	if r.Inputs == "" {
		return r.Document.Inputs.Presets(r.Document.InputsOf(r.TriggerName))
	}
	values, _ := flow.DecodeInputs(r.Inputs) // If they are damaged, the run's reason says so.
	return values
}

// Barred returns why someone may not rerun or resume the run, or nil. A time that did not run is made up on the live version.
func (r Run) Barred(rights authoring.Rights) error {
	if !r.Ran() && r.Version > 0 {
		return rights.Repeat(r.Flow, r.Flow.LiveVersionID, flow.Document{})
	}
	return rights.Repeat(r.Flow, r.VersionID, r.Document)
}

// Run returns one run, or one record of times that did not run.
func (s *Service) Run(ctx context.Context, who auth.Actor, id int64) (Run, error) {
	if err := access.Authorize(who, access.Read, access.Any); err != nil {
		return Run{}, err
	}
	r := s.store.Read(ctx)
	row, owner, err := s.FindRun(r, who, id)
	if err != nil {
		return Run{}, err
	}
	fate, err := r.Fate(row)
	if err != nil {
		return Run{}, err
	}
	if err := r.LoadInputs(row); err != nil {
		return Run{}, err
	}
	run := Run{Row: rowOf(row, fate), Input: row.Input, Inputs: row.Inputs, Request: row.Request, Flow: authoring.HeadOf(owner, s.Instant())}
	// A damaged version or record is what the run's reason tells of, so the run is shown without it.
	version, err := r.Version(row.VersionID)
	if err == nil {
		run.Document, _ = flow.Decode([]byte(version.Document))
	} else if !errors.Is(err, store.ErrNotFound) && !errors.Is(err, store.ErrDamaged) {
		return Run{}, err
	}
	removed, err := withRemovedTriggers(r, []*store.Run{row}, map[int64]*store.Flow{owner.ID: owner})
	if err != nil {
		return Run{}, err
	}
	run.TriggerRemoved = removed[id]
	if err := run.addLinks(r, who); err != nil {
		return Run{}, err
	}
	if err := run.addLockWait(r, row, s.Instant()); err != nil {
		return Run{}, err
	}
	paused, err := pauseWaits(r, []*store.Run{row}, s.Instant())
	if err != nil {
		return Run{}, err
	}
	run.Row = run.pausedIf(paused[id])
	run.HeldAfterCrash, err = r.HeldAfterCrash(id, s.Instant())
	if err != nil {
		return Run{}, err
	}
	stored, err := r.StepRecords(id)
	if err != nil {
		return Run{}, err
	}
	run.Records, _ = engine.DecodeRecords(stored)
	// Read last, so that bare records never show without their reason.
	run.Dropped, err = r.Dropped(id)
	return run, err
}

// FindRun returns a row of the ledger and its flow, as they are stored. One beyond who's reach is not found.
func (s *Service) FindRun(r *store.Reader, who auth.Actor, id int64) (*store.Run, *store.Flow, error) {
	row, err := r.Run(id, s.Instant())
	if err == nil && !who.Reach.Has(row.FlowID) {
		err = store.ErrNotFound
	}
	if err != nil {
		return nil, nil, refusal.IfMissing(err, "run %d", id)
	}
	owner, err := r.FlowByID(row.FlowID)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the flow of run %d: %w", id, err)
	}
	return row, owner, nil
}

// latestRunSearch is how many rows of the ledger are searched for one that ran.
const latestRunSearch = 50

// LatestRun returns a flow's newest run that has ended, or nil if it has none of late.
func (s *Service) LatestRun(ctx context.Context, who auth.Actor, f authoring.Flow) (*Run, error) {
	rows, err := s.store.Read(ctx).Runs(store.RunFilter{FlowIDs: []int64{f.ID}}, store.RunPosition{}, s.Instant(), latestRunSearch)
	i := slices.IndexFunc(rows, func(row *store.Run) bool { return row.Ran() && row.Finished() })
	if i < 0 {
		return nil, err
	}
	run, err := s.Run(ctx, who, rows[i].ID)
	return &run, err
}

// Fire is the occasion of the run.
func (r Run) Fire() runner.Fire {
	return runner.Fire{
		Trigger: r.TriggerName, Source: string(r.Source), Input: r.Input, Inputs: r.Inputs, Request: r.Request,
		ScheduledAt: r.ScheduledAt.Time(), Previous: r.PreviousAt.Time(), LastSuccess: r.LastSuccessAt.Time(),
	}
}
