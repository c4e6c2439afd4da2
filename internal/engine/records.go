package engine

import (
	"context"
	"errors"
	"slices"

	"belfry/internal/capacity"
	"belfry/internal/runner"
	"belfry/internal/store"
)

// mostRecovered bounds the bytes of records that one transaction reads to recover runs, so that it ends in time.
const mostRecovered = 64 << 20

// loadSmallRecords gives executions their records, except where those are so large that they must wait for memory.
func loadSmallRecords(reader *store.Reader, executions []*execution) error {
	ids := make([]int64, len(executions))
	for i, x := range executions {
		ids[i] = x.run.ID
	}
	sizes, err := reader.RecordsSizes(ids)
	if err != nil || len(sizes) == 0 {
		return err
	}
	isLarge := func(id int64) bool { return sizes[id].Bytes > capacity.SmallData }
	stored, err := reader.StepRecords(slices.DeleteFunc(ids, isLarge)...)
	byRun := map[int64][]*store.StepRecord{}
	for _, row := range stored {
		byRun[row.RunID] = append(byRun[row.RunID], row)
	}
	for _, x := range executions {
		if isLarge(x.run.ID) {
			x.unread = sizes[x.run.ID]
		} else {
			x.setRecords(byRun[x.run.ID])
		}
	}
	return err
}

func (x *execution) setRecords(rows []*store.StepRecord) {
	var damage error
	x.records, damage = DecodeRecords(rows)
	x.fault = errors.Join(x.fault, damage)
	x.unread = store.RecordsSize{}
}

// recordCount is how many records the run had when it was claimed.
func (x *execution) recordCount() int { return len(x.records) + x.unread.Count }

// loadLargeRecords is for recovery, which takes one run at a time. It loads a large input too.
func (x *execution) loadLargeRecords(reader *store.Reader) error {
	if x.unreadInput > 0 {
		x.unreadInput = 0
		if err := reader.LoadInputs(&x.run); err != nil {
			return err
		}
	}
	if x.unread.Count == 0 {
		return nil
	}
	rows, err := reader.StepRecords(x.run.ID)
	x.setRecords(rows)
	return err
}

// unreadRecords is runner.Job's Unread.
func (x *execution) unreadRecords() *runner.Unread {
	if x.unread.Count == 0 {
		return nil
	}
	id := x.run.ID
	return &runner.Unread{Bytes: x.unread.Bytes, Read: func(ctx context.Context) ([]runner.Record, error) {
		rows, err := x.engine.store.Read(ctx).StepRecords(id)
		if err != nil {
			return nil, errors.Join(runner.ErrTryLater, err)
		}
		return DecodeRecords(rows)
	}}
}

// largeInput is runner.Job's UnreadInput.
func (x *execution) largeInput() *runner.UnreadInput {
	if x.unreadInput == 0 {
		return nil
	}
	id := x.run.ID
	return &runner.UnreadInput{Bytes: x.unreadInput, Read: func(ctx context.Context) (input, inputs string, err error) {
		run := &store.Run{ID: id}
		err = x.engine.store.Read(ctx).LoadInputs(run)
		return run.Input, run.Inputs, err
	}}
}

// asManyAsFit returns the first of some orphans, and as many more as one transaction can recover.
func asManyAsFit(reader *store.Reader, orphans []*store.Run) ([]*store.Run, error) {
	if len(orphans) == 0 {
		return nil, nil
	}
	sizes, err := reader.RecordsSizes(store.RunIDs(orphans))
	total := 0
	for i, run := range orphans {
		total += sizes[run.ID].Bytes
		if total > mostRecovered {
			return orphans[:i+1], err
		}
	}
	return orphans, err
}
