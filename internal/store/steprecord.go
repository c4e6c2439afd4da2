package store

import "belfry/internal/packed"

// A StepRecord is one runner.Record of a run. NewStepRecord writes its Data, and JSON reads it.
type StepRecord struct {
	RunID int64 `gorm:"primaryKey;autoIncrement:false"`
	Seq   int64 `gorm:"primaryKey;autoIncrement:false"`
	Data  []byte
}

// NewStepRecord compresses a long record, so it is best called outside a transaction.
func NewStepRecord(runID, seq int64, json []byte) *StepRecord {
	return &StepRecord{RunID: runID, Seq: seq, Data: packed.Pack(json)}
}

// JSON returns the record as it was given.
func (s *StepRecord) JSON() ([]byte, error) { return packed.Unpack(s.Data) }

// StepRecords returns the records of these runs, in order of run and Seq.
func (r *Reader) StepRecords(runIDs ...int64) ([]*StepRecord, error) {
	return scanAll[StepRecord](r.db.Where(r.among("run_id", runIDs)).Order("run_id, seq"))
}

// SaveStepRecords stores records, each in place of any with its RunID and Seq. No two of them share those.
func (tx *EngineTx) SaveStepRecords(records []*StepRecord) error {
	// PostgreSQL takes a column as one value, which cannot exceed 1 GB.
	const statementBytes = 32 << 20
	for len(records) > 0 {
		n := 0
		for size := 0; n < len(records) && size < statementBytes; n++ {
			size += len(records[n].Data)
		}
		if _, err := insertAll(tx.Tx, records[:n], "ON CONFLICT (run_id, seq) DO UPDATE SET data = excluded.data"); err != nil {
			return err
		}
		records = records[n:]
	}
	return nil
}
