package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// freezesKeptFor is how long a freeze is still listed after its end.
const freezesKeptFor = 90 * 24 * time.Hour

// A Freeze is a planned stop as it was saved. It counts only from SavedAt to ReplacedAt,
// so that an edit never changes what became of a time that has passed.
type Freeze struct {
	ID              int64
	Name            string
	FromAt, UntilAt ledger.Millis
	// Timezone is the one in which it was typed.
	Timezone string
	// Tags has one on each line.
	Tags    string
	Note    string
	SavedBy string
	SavedAt ledger.Millis
	// ReplacedAt is when it was edited or deleted, or 0.
	ReplacedAt ledger.Millis
}

// Planned is the freeze with the span that was asked for.
func (f *Freeze) Planned() ledger.Freeze {
	planned := ledger.Freeze{Name: f.Name, From: f.FromAt, Until: f.UntilAt, Note: f.Note}
	if f.Tags != "" {
		planned.Tags = strings.Split(f.Tags, "\n")
	}
	return planned
}

// SetTags replaces the tags, none of which has a line break.
func (f *Freeze) SetTags(tags []string) { f.Tags = strings.Join(tags, "\n") }

// SavedFreezes lists the freezes as they stand, in order of their start.
func (r *Reader) SavedFreezes() ([]*Freeze, error) {
	return findAll[Freeze](r.db.Where("replaced_at = 0").Order("from_at, name"))
}

// SavedFreeze returns the freeze of that name.
func (r *Reader) SavedFreeze(name string) (*Freeze, error) {
	return findOne[Freeze](r.db.Where("replaced_at = 0 AND name = ?", Text(name)))
}

// Freezes returns the spans in which freezes count, as far as they reach past an instant.
func (r *Reader) Freezes(after ledger.Millis) (ledger.Freezes, error) {
	rows, err := scanAll[Freeze](r.db.Raw("SELECT * FROM freezes WHERE until_at > ? ORDER BY from_at, id", after))
	var freezes ledger.Freezes
	for _, row := range rows {
		span := row.Planned()
		span.From = max(span.From, row.SavedAt)
		if row.ReplacedAt != 0 {
			span.Until = min(span.Until, row.ReplacedAt)
		}
		if span.Until > max(span.From, after) {
			freezes = append(freezes, span)
		}
	}
	return freezes, err
}

// FrozenFlows returns the freeze that each of these flows is in, if any. It goes by the tags of their live versions.
func (r *Reader) FrozenFlows(flowIDs []int64, now ledger.Millis) (map[int64]ledger.Freeze, error) {
	freezes, err := r.Freezes(now)
	if _, some := freezes.At(now); !some {
		return nil, err
	}
	tags, err := r.liveTags(flowIDs)
	frozen := map[int64]ledger.Freeze{}
	for _, id := range flowIDs {
		if freeze, covered := freezes.For(tags[id]).At(now); covered {
			frozen[id] = freeze
		}
	}
	return frozen, err
}

// FrozenRuns returns, by run, the freeze that keeps each of these from starting. None stops a run that is under way,
// or one that a person asked for in spite of it. For a trial's run, the draft's tags count beside the live version's.
func (r *Reader) FrozenRuns(runs []*Run, now ledger.Millis) (map[int64]ledger.Freeze, error) {
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *Run) bool { return run.Status != ledger.Queued || run.Source == ledger.Manual })
	if len(runs) == 0 {
		return nil, nil
	}
	freezes, err := r.Freezes(now)
	if _, some := freezes.At(now); !some {
		return nil, err
	}
	var flowIDs, draftIDs []int64
	for _, run := range runs {
		flowIDs = append(flowIDs, run.FlowID)
		if run.Version == 0 {
			draftIDs = append(draftIDs, run.VersionID)
		}
	}
	live, liveErr := r.liveTags(slices.Compact(flowIDs))
	drafted, draftErr := r.tagsBy("id", r.among("id", slices.Compact(draftIDs)))
	frozen := map[int64]ledger.Freeze{}
	for _, run := range runs {
		if freeze, covered := freezes.For(slices.Concat(live[run.FlowID], drafted[run.VersionID])).At(now); covered {
			frozen[run.ID] = freeze
		}
	}
	return frozen, errors.Join(liveErr, draftErr)
}

// liveTags returns those of some flows' live versions, by flow.
func (r *Reader) liveTags(flowIDs []int64) (map[int64][]string, error) {
	return r.tagsBy("flow_id", gorm.Expr("id IN (SELECT live_version_id FROM flows WHERE ?)", r.among("id", flowIDs)))
}

// tagsBy returns the tags of the versions that meet a condition, by one of their columns.
func (r *Reader) tagsBy(column string, condition any) (map[int64][]string, error) {
	versions, err := scanAll[Version](r.db.Raw("SELECT "+column+" AS id, document FROM versions WHERE ?", condition))
	tags := map[int64][]string{}
	for _, version := range versions {
		var document struct{ Tags []string }
		_ = json.Unmarshal([]byte(version.Document), &document) // one that cannot be read runs nothing
		tags[version.ID] = document.Tags
	}
	return tags, err
}

// AddFreeze stores a freeze whose name is free.
func (tx *EngineTx) AddFreeze(freeze *Freeze) error { return tx.db.Create(freeze).Error }

// EndFreeze has the freeze of that name count no longer, and reports whether there was one. It also forgets old ones.
func (tx *EngineTx) EndFreeze(name string, now ledger.Millis) (bool, error) {
	const forget = `DELETE FROM freezes WHERE (replaced_at > 0 OR until_at < @old) AND
		CASE WHEN replaced_at > 0 THEN replaced_at ELSE until_at END <= COALESCE((SELECT MIN(through) FROM triggers WHERE wake_at > 0), @now)`
	ended := tx.db.Model(&Freeze{}).Where("replaced_at = 0 AND name = ?", Text(name)).Update("replaced_at", now)
	if ended.Error != nil {
		return false, ended.Error
	}
	return ended.RowsAffected > 0, tx.db.Exec(forget, map[string]any{"now": now, "old": now.Add(-freezesKeptFor)}).Error
}

// ThawRuns has the runs that wait for the end of a freeze looked at again: those of some flows or, given none, of all.
func (tx *EngineTx) ThawRuns(now ledger.Millis, flowIDs ...int64) error {
	// It touches the other queued runs too, and so waits for a server that is just now making one of them wait.
	queued := tx.db.Model(&Run{}).Where("finished_at = 0 AND wake_at > 0 AND status = 'queued'")
	if len(flowIDs) > 0 {
		queued = queued.Where(tx.among("flow_id + 0", flowIDs))
	}
	err := queued.Update("wake_at", gorm.Expr("CASE WHEN queued_for = ? AND wake_at > ? THEN ? ELSE wake_at END", ledger.ForThaw, now, now)).Error
	if err != nil {
		return fmt.Errorf("releasing frozen runs: %w", err)
	}
	return nil
}

// RewindFreezes keeps the freezes as they stand, for a clock that has gone back to now.
func (tx *EngineTx) RewindFreezes(now ledger.Millis) error {
	if err := tx.db.Exec("UPDATE freezes SET replaced_at = ? WHERE replaced_at > ?", now, now).Error; err != nil {
		return err
	}
	return tx.db.Exec("UPDATE freezes SET saved_at = ? WHERE saved_at > ?", now, now).Error
}

// AwaitsThaw reports whether a freeze keeps the run back.
func (r *Run) AwaitsThaw() bool { return r.Status == ledger.Queued && r.QueuedFor == ledger.ForThaw }
