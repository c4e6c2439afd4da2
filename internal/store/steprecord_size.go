package store

import (
	"fmt"

	"belfry/internal/packed"
)

// A RecordsSize is how many step records a run has, and their bytes once unpacked.
type RecordsSize struct{ Count, Bytes int }

// RecordsSizes measures the records of runs without reading them.
func (r *Reader) RecordsSizes(runIDs []int64) (map[int64]RecordsSize, error) {
	rows, err := r.db.Model(&StepRecord{}).Select(fmt.Sprintf("run_id, length(data), substr(data, 1, %d)", packed.HeadSize)).
		Where(r.among("run_id", runIDs)).Rows()
	if err != nil {
		return nil, fmt.Errorf("measuring step records: %w", err)
	}
	defer func() { _ = rows.Close() }()
	sizes := map[int64]RecordsSize{}
	for rows.Next() {
		var id int64
		var length int
		var head []byte
		if err := rows.Scan(&id, &length, &head); err != nil {
			return nil, fmt.Errorf("measuring step records: %w", err)
		}
		sizes[id] = RecordsSize{Count: sizes[id].Count + 1, Bytes: sizes[id].Bytes + packed.Size(head, length)}
	}
	return sizes, rows.Err()
}
