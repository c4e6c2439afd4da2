package store

import (
	"fmt"
	"math/rand/v2"
)

// SampleTriggers returns the live triggers or, if there are more than limit, at most that many from
// all over the table. Each then stands for weight triggers.
func (r *Reader) SampleTriggers(limit int) (triggers []*Trigger, weight float64, err error) {
	const live = "version_id > 0 AND NOT trial"
	var beyond []int64
	if err := r.db.Model(&Trigger{}).Where(live).Order("id").Offset(limit).Limit(1).Pluck("id", &beyond).Error; err != nil {
		return nil, 0, fmt.Errorf("sampling triggers: %w", err)
	}
	if len(beyond) == 0 {
		triggers, err = scanAll[Trigger](r.db.Where(live).Order("id"))
		return triggers, 1, err
	}
	var first, last int64
	err = r.db.Raw("SELECT (SELECT id FROM triggers WHERE "+live+" ORDER BY id LIMIT 1), (SELECT MAX(id) FROM triggers)").Row().Scan(&first, &last)
	if err != nil {
		return nil, 0, fmt.Errorf("sampling triggers: %w", err)
	}
	// One from each stretch of IDs, at an offset that no pattern among the flows lines up with.
	ids, offsets, span := make([]int64, limit), rand.New(rand.NewPCG(1, 1)), last-first+1
	for i := range ids {
		low, high := span*int64(i)/int64(limit), span*int64(i+1)/int64(limit)
		ids[i] = first + low + offsets.Int64N(max(high-low, 1))
	}
	triggers, err = scanAll[Trigger](r.db.Where(r.among("id", ids)).Where(live).Order("id"))
	return triggers, float64(span) / float64(limit), err
}
