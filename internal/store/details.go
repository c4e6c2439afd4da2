package store

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// SmallDetails is the size below which a run's details count as part of its row, and are never dropped.
const SmallDetails = 1024

// A RunDetail accounts for the details of a run that has ended: its input, and its steps' inputs, outputs and logs.
type RunDetail struct {
	RunID  int64 `gorm:"primaryKey;autoIncrement:false"`
	FlowID int64
	// Unmet says that the run did not succeed, so that someone may want to resume it.
	Unmet      bool
	FinishedAt ledger.Millis
	// Bytes is their size as stored, which is compressed.
	Bytes        int64
	DroppedAt    ledger.Millis
	DroppedFor   ledger.DropCause
	InputDropped bool
}

// A flowDetail sums a flow's RunDetails that have not been dropped.
type flowDetail struct {
	FlowID      int64 `gorm:"primaryKey;autoIncrement:false"`
	Bytes, Runs int64
}

// CountDetails accounts for runs that have just been saved as ended, with their records.
func (tx *Tx) CountDetails(ended []*Run) error {
	var ids []int64
	for _, run := range ended {
		// A delivery that was skipped has its body, and a monitor's time that was missed may have a log.
		if run.Ran() || !run.HasRule() || run.Source == ledger.Monitor {
			ids = append(ids, run.ID)
		}
	}
	if ids == nil {
		return nil
	}
	// Neither database reads a long value to tell its length.
	added, err := scanAll[RunDetail](tx.db.Raw(`INSERT INTO run_details (run_id, flow_id, unmet, finished_at, bytes)
		SELECT id, flow_id, status <> 'succeeded', finished_at, bytes FROM (
			SELECT run_id, SUM(size) AS bytes FROM (
				SELECT run_id, octet_length(data) AS size FROM step_records WHERE @these
				UNION ALL SELECT run_id, `+inputSize+` FROM run_inputs WHERE @these
			) parts GROUP BY run_id HAVING SUM(size) >= @least
		) sizes CROSS JOIN runs WHERE id = run_id
		ON CONFLICT (run_id) DO NOTHING RETURNING flow_id, bytes`,
		map[string]any{"these": tx.among("run_id", ids), "least": SmallDetails}))
	if err != nil {
		return err
	}
	return tx.addToFlows(added, +1)
}

// addToFlows adds details to their flows' sums or, with a sign of -1, takes them off.
func (tx *Tx) addToFlows(details []*RunDetail, sign int64) error {
	sums := map[int64]*flowDetail{}
	for _, detail := range details {
		if detail.DroppedAt != 0 {
			continue
		}
		if sums[detail.FlowID] == nil {
			sums[detail.FlowID] = &flowDetail{FlowID: detail.FlowID}
		}
		sums[detail.FlowID].Bytes += sign * detail.Bytes
		sums[detail.FlowID].Runs += sign
	}
	var rows []*flowDetail
	// In order, so that servers cannot wait for each other.
	for _, flowID := range slices.Sorted(maps.Keys(sums)) {
		rows = append(rows, sums[flowID])
	}
	_, err := insertAll(tx, rows,
		"ON CONFLICT (flow_id) DO UPDATE SET bytes = flow_details.bytes + excluded.bytes, runs = flow_details.runs + excluded.runs")
	return err
}

// uncountDetails returns the rows that it removes.
func (tx *Tx) uncountDetails(runIDs []int64) ([]*RunDetail, error) {
	gone, err := scanAll[RunDetail](tx.db.Raw("DELETE FROM run_details WHERE ? RETURNING *", tx.among("run_id", runIDs)))
	if err != nil {
		return nil, err
	}
	return gone, tx.addToFlows(gone, -1)
}

// ReopenDetails keeps a run's details from being dropped until it ends again.
// If it is too late for that, it tells of the drop, and the transaction must fail.
func (tx *Tx) ReopenDetails(runID int64) (ledger.Drop, error) {
	gone, err := tx.uncountDetails([]int64{runID})
	if err != nil || len(gone) == 0 {
		return ledger.Drop{}, err
	}
	return gone[0].drop(), nil
}

func (d *RunDetail) drop() ledger.Drop {
	return ledger.Drop{At: d.DroppedAt, Cause: d.DroppedFor, Input: d.InputDropped}
}

// Dropped tells of a run's details if they have been dropped. Otherwise it is the zero value.
func (r *Reader) Dropped(runID int64) (ledger.Drop, error) {
	row, err := scanOne[RunDetail](r.db.Where("run_id = ? AND dropped_at > 0", runID))
	if errors.Is(err, ErrNotFound) {
		return ledger.Drop{}, nil
	}
	if err != nil {
		return ledger.Drop{}, err
	}
	return row.drop(), nil
}

// DetailBytes is the size of all the details that are kept.
func (r *Reader) DetailBytes() (total int64, err error) {
	err = r.db.Raw("SELECT CAST(COALESCE(SUM(bytes), 0) AS BIGINT) FROM flow_details").Row().Scan(&total)
	return total, err
}

// A FlowUse is how much the details of one flow's runs take.
type FlowUse struct {
	Slug, Name  string
	DeletedAt   ledger.Millis
	Bytes, Runs int64
}

// LargestFlows returns those whose details take the most, largest first.
func (r *Reader) LargestFlows(limit int) (flows []FlowUse, err error) {
	err = r.db.Raw(`SELECT slug, name, deleted_at, bytes, runs
		FROM (SELECT * FROM flow_details WHERE runs > 0 ORDER BY bytes DESC, flow_id LIMIT ?) largest
		JOIN flows ON id = flow_id ORDER BY bytes DESC, flow_id`, limit).Scan(&flows).Error
	return flows, err
}

// DetailsToDrop returns those that are first to go: the oldest successes' and, if unmet is set, then the oldest of the rest.
func (r *Reader) DetailsToDrop(unmet bool, limit int) ([]*RunDetail, error) {
	return scanAll[RunDetail](r.keptDetails(limit).Where("unmet <= ?", unmet))
}

// DetailsOfDeletedFlows returns some that are still kept.
func (r *Reader) DetailsOfDeletedFlows(limit int) ([]*RunDetail, error) {
	var flowIDs []int64
	err := r.db.Raw("SELECT flow_id FROM flow_details JOIN flows ON id = flow_id WHERE runs > 0 AND deleted_at > 0").Scan(&flowIDs).Error
	if err != nil || len(flowIDs) == 0 {
		return nil, err
	}
	return scanAll[RunDetail](r.keptDetails(limit).Where(r.among("flow_id", flowIDs)))
}

func (r *Reader) keptDetails(limit int) *gorm.DB {
	return r.db.Where("dropped_at = 0").Order("unmet, finished_at, run_id").Limit(limit)
}

// A Dropping is one run's details, and the records that are to stand in their place.
type Dropping struct {
	*RunDetail
	Bare []*StepRecord
}

// DropDetails spares any run that has been resumed, deleted or seen to by another server since it was read.
func (tx *Tx) DropDetails(droppings []Dropping, cause ledger.DropCause, now ledger.Millis) error {
	read := map[int64]Dropping{}
	for _, dropping := range droppings {
		read[dropping.RunID] = dropping
	}
	locked, err := scanAll[RunDetail](tx.db.Clauses(forUpdate).Where(tx.among("run_id", slices.Collect(maps.Keys(read)))).Order("run_id"))
	if err != nil {
		return err
	}
	locked = slices.DeleteFunc(locked, func(row *RunDetail) bool { return *row != *read[row.RunID].RunDetail })
	var ids []int64
	var bare []*StepRecord
	for _, row := range locked {
		ids = append(ids, row.RunID)
		bare = append(bare, read[row.RunID].Bare...)
	}
	// SQLite frees a page only when rows leave it, not when they shrink.
	if err := tx.db.Where(tx.among("run_id", ids)).Delete(&StepRecord{}).Error; err != nil {
		return fmt.Errorf("dropping details: %w", err)
	}
	if _, err := insertAll(tx, bare, ""); err != nil {
		return err
	}
	if err := tx.dropInputs(ids); err != nil {
		return err
	}
	err = tx.db.Model(&RunDetail{}).Where(tx.among("run_id", ids)).Updates(map[string]any{"dropped_at": now, "dropped_for": string(cause)}).Error
	if err != nil {
		return fmt.Errorf("noting dropped details: %w", err)
	}
	return tx.addToFlows(locked, -1)
}

// dropInputs leaves short inputs, so that their runs can still be repeated, and every deduplication key.
func (tx *Tx) dropInputs(runIDs []int64) error {
	var dropped []int64
	err := tx.db.Raw("UPDATE run_inputs SET input = '', inputs = '', request = '' WHERE ? AND "+inputSize+" >= ? RETURNING run_id",
		tx.among("run_id", runIDs), SmallDetails).Scan(&dropped).Error
	if err != nil || len(dropped) == 0 {
		return err
	}
	return tx.db.Model(&RunDetail{}).Where(tx.among("run_id", dropped)).Update("input_dropped", true).Error
}
