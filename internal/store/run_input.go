package store

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// A runInput holds the Input, Inputs, Request and KeyHash of a Run that has any.
type runInput struct {
	RunID       int64 `gorm:"primaryKey;autoIncrement:false"`
	FlowID      int64
	TriggerName string
	KeyHash     string
	Input       string
	Inputs      string
	Request     string
}

// inputSize is the bytes of a runInput.
const inputSize = "octet_length(input) + octet_length(inputs) + octet_length(request)"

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

// LockKeys makes other servers wait with requests for these flows until the transaction ends. It is for flows that have no trigger to lock.
func (tx *EngineTx) LockKeys(flowIDs []int64) error {
	const firstKeyLock = 0x6b6579 << 40
	for _, id := range slices.Sorted(slices.Values(flowIDs)) {
		if err := tx.onPostgres("SELECT pg_advisory_xact_lock(?)", firstKeyLock+id); err != nil {
			return err
		}
	}
	return nil
}

func (tx *EngineTx) addInputs(runs []*Run) error {
	var inputs []*runInput
	for _, run := range runs {
		if run.Input == "" && run.Inputs == "" && run.Request == "" && run.KeyHash == "" {
			continue
		}
		row := &runInput{RunID: run.ID, FlowID: run.FlowID, TriggerName: run.TriggerName, KeyHash: run.KeyHash, Input: run.Input, Inputs: run.Inputs}
		row.Request = run.Request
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

// LoadInputs fills in the Input, Inputs and Request of runs.
func (r *Reader) LoadInputs(runs ...*Run) error {
	_, err := r.LoadSmallInputs(math.MaxInt32, runs...)
	return err
}

// LoadSmallInputs is LoadInputs, but leaves out an Input and Inputs that are more than most bytes together. It returns the sizes of those, by run.
func (r *Reader) LoadSmallInputs(most int, runs ...*Run) (large map[int64]int, err error) {
	if len(runs) == 0 {
		return nil, nil
	}
	type sizedInput struct {
		RunID, Size            int64
		Input, Inputs, Request string
	}
	// Neither database reads a long value to tell its length.
	stored, err := scanAll[sizedInput](r.db.Raw(`SELECT run_id, CAST(octet_length(input) + octet_length(inputs) AS BIGINT) AS size, request,
		CASE WHEN octet_length(input) + octet_length(inputs) > ? THEN '' ELSE input END AS input,
		CASE WHEN octet_length(input) + octet_length(inputs) > ? THEN '' ELSE inputs END AS inputs
		FROM run_inputs WHERE ?`, most, most, r.among("run_id", RunIDs(runs))))
	inputs := make(map[int64]sizedInput, len(stored))
	large = map[int64]int{}
	for _, row := range stored {
		inputs[row.RunID] = *row
		if int(row.Size) > most {
			large[row.RunID] = int(row.Size)
		}
	}
	for _, run := range runs {
		run.Input = inputs[run.ID].Input
		run.Inputs = inputs[run.ID].Inputs
		run.Request = inputs[run.ID].Request
	}
	return large, err
}

// GivenInputs is the Inputs of a run that has its own.
type GivenInputs struct {
	RunID, Size int64
	// Inputs is "" if they are larger than was asked for.
	Inputs string
}

// GivenInputs returns, by run, those that people gave to any of the runs. It reads the values only up to most bytes.
func (r *Reader) GivenInputs(most int, runs []*Run) (map[int64]GivenInputs, error) {
	byHand := slices.DeleteFunc(slices.Clone(runs), func(run *Run) bool { return !run.ByHand() })
	if len(byHand) == 0 {
		return nil, nil
	}
	rows, err := scanAll[GivenInputs](r.db.Raw(`SELECT run_id, CAST(octet_length(inputs) AS BIGINT) AS size,
		CASE WHEN octet_length(inputs) > ? THEN '' ELSE inputs END AS inputs
		FROM run_inputs WHERE ? AND octet_length(inputs) > 0`, most, r.among("run_id", RunIDs(byHand))))
	given := make(map[int64]GivenInputs, len(rows))
	for _, row := range rows {
		given[row.RunID] = *row
	}
	return given, err
}

// RunWithKey returns the row that a trigger has for a KeyHash, or ErrNotFound.
func (r *Reader) RunWithKey(flowID int64, triggerName, keyHash string) (*Run, error) {
	keyed := r.db.Model(&runInput{}).Select("run_id").
		Where("key_hash <> '' AND flow_id = ? AND trigger_name = ? AND key_hash = ?", flowID, triggerName, keyHash)
	return scanOne[Run](r.db.Where("id = (?)", keyed))
}

// RunsWithKeys is RunWithKey for many at once. The result is by KeyHash.
func (r *Reader) RunsWithKeys(flowID int64, triggerName string, keyHashes []string) (map[string]*Run, error) {
	// One parameter for any number of them, so that the statement is always the same.
	among := gorm.Expr("key_hash IN (SELECT value FROM json_each(?))", `["`+strings.Join(keyHashes, `","`)+`"]`)
	if r.postgres {
		among = gorm.Expr("key_hash = ANY(CAST(? AS TEXT[]))", "{"+strings.Join(keyHashes, ",")+"}")
	}
	known, err := scanAll[runInput](r.db.Raw("SELECT run_id, key_hash FROM run_inputs WHERE key_hash <> '' AND flow_id = ? AND trigger_name = ? AND ?",
		flowID, triggerName, among))
	if err != nil || len(known) == 0 {
		return nil, err
	}
	hashes := map[int64]string{}
	for _, row := range known {
		hashes[row.RunID] = row.KeyHash
	}
	runs, err := scanAll[Run](r.db.Where(r.among("id", slices.Collect(maps.Keys(hashes)))))
	found := map[string]*Run{}
	for _, run := range runs {
		found[hashes[run.ID]] = run
	}
	return found, err
}

func (tx *Tx) deleteInputs(runIDs []int64) error {
	if err := tx.db.Where(tx.among("run_id", runIDs)).Delete(&runInput{}).Error; err != nil {
		return fmt.Errorf("deleting the inputs of runs: %w", err)
	}
	return nil
}
