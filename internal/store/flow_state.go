package store

import (
	"errors"
	"fmt"

	"belfry/internal/flowstate"
)

// A FlowState is the row of what a flow remembers.
type FlowState struct {
	FlowID int64 `gorm:"primaryKey;autoIncrement:false"`
	Data   string
}

// A row that is not even text must not stop the commit of other flows' runs.
func (s *FlowState) markDamaged(string) { s.Data = "damaged" }

// State decodes the row.
func (s *FlowState) State() (flowstate.State, error) { return flowstate.Decode([]byte(s.Data)) }

// FlowState returns what a flow remembers.
func (r *Reader) FlowState(flowID int64) (flowstate.State, error) {
	row, err := scanOne[FlowState](r.db.Where("flow_id = ?", flowID))
	if errors.Is(err, ErrNotFound) {
		return flowstate.State{}, nil
	}
	if err != nil {
		return flowstate.State{}, err
	}
	return row.State()
}

// FlowStateSize is how many bytes FlowState would read.
func (r *Reader) FlowStateSize(flowID int64) (bytes int, err error) {
	err = r.queryRow("SELECT COALESCE((SELECT octet_length(data) FROM flow_states WHERE flow_id = $1), 0)", flowID).Scan(&bytes)
	return bytes, err
}

// LockFlowStates returns a row for each of the flows that is not deleted, and keeps other writers from it.
// It comes after the locks on flows, triggers and runs.
func (tx *Tx) LockFlowStates(flowIDs []int64) ([]*FlowState, error) {
	err := tx.db.Exec("INSERT INTO flow_states (flow_id, data) SELECT id, '' FROM flows WHERE deleted_at = 0 AND ? ORDER BY id ON CONFLICT (flow_id) DO NOTHING",
		tx.among("id", flowIDs)).Error
	if err != nil {
		return nil, fmt.Errorf("adding flows' state: %w", err)
	}
	return scanAll[FlowState](tx.db.Clauses(forUpdate).Where(tx.among("flow_id", flowIDs)).Order("flow_id"))
}

// SaveFlowStates writes locked rows.
func (tx *Tx) SaveFlowStates(rows []*FlowState) error {
	_, err := insertAll(tx, rows, "ON CONFLICT (flow_id) DO UPDATE SET data = excluded.data")
	return err
}

// DeleteFlowState forgets all that a flow remembers.
func (tx *Tx) DeleteFlowState(flowID int64) error { return tx.db.Delete(&FlowState{}, flowID).Error }
