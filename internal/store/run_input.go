package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// A runInput holds the Input, Inputs and KeyHash of a Run that has any.
type runInput struct {
	RunID       int64 `gorm:"primaryKey;autoIncrement:false"`
	FlowID      int64
	TriggerName string
	KeyHash     string
	Input       string
	Inputs      string
}

// KeysByHand stands in the place of a trigger's name for the keys of runs that people ask for. No trigger has this name.
const KeysByHand = ""

// HashKey is the Run.KeyHash of a deduplication key, which may have any length and any bytes. No key gives "".
func HashKey(key string) string {
	if key == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

func (tx *EngineTx) addInputs(runs []*Run) error {
	var inputs []*runInput
	for _, run := range runs {
		if run.Input == "" && run.Inputs == "" && run.KeyHash == "" {
			continue
		}
		row := &runInput{RunID: run.ID, FlowID: run.FlowID, TriggerName: run.TriggerName, KeyHash: run.KeyHash, Input: run.Input, Inputs: run.Inputs}
		if run.ByHand() {
			row.TriggerName = KeysByHand
		}
		inputs = append(inputs, row)
	}
	if len(inputs) == 0 {
		return nil
	}
	_, err := insertAll(tx.Tx, inputs, "")
	return err
}

// LoadInputs fills in the Input and Inputs of runs.
func (r *Reader) LoadInputs(runs ...*Run) error {
	if len(runs) == 0 {
		return nil
	}
	stored, err := scanAll[runInput](r.db.Select("run_id, input, inputs").Where(r.among("run_id", RunIDs(runs))))
	inputs := make(map[int64]runInput, len(stored))
	for _, row := range stored {
		inputs[row.RunID] = *row
	}
	for _, run := range runs {
		run.Input = inputs[run.ID].Input
		run.Inputs = inputs[run.ID].Inputs
	}
	return err
}

// RunWithKey returns the row that a trigger has for a KeyHash, or ErrNotFound.
func (r *Reader) RunWithKey(flowID int64, triggerName, keyHash string) (*Run, error) {
	keyed := r.db.Model(&runInput{}).Select("run_id").
		Where("key_hash <> '' AND flow_id = ? AND trigger_name = ? AND key_hash = ?", flowID, triggerName, keyHash)
	return scanOne[Run](r.db.Where("id = (?)", keyed))
}

func (tx *Tx) deleteInputs(runIDs []int64) error {
	if err := tx.db.Where(tx.among("run_id", runIDs)).Delete(&runInput{}).Error; err != nil {
		return fmt.Errorf("deleting the inputs of runs: %w", err)
	}
	return nil
}
