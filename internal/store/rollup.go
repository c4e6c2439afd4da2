package store

import (
	"fmt"

	"belfry/internal/ledger"
)

const (
	minute ledger.Millis = 60_000
	hour                 = 60 * minute
	day                  = 24 * hour

	rollupLock = 0x62656c661001
	// rollupBudget bounds the buckets that one transaction adds to, and so how long it holds up others.
	rollupBudget = 2000
)

// A level is one resolution of the roll-ups.
type level struct {
	width, keep ledger.Millis
	perFlow     bool
}

// levels are ordered from coarse to fine.
var levels = []level{{2 * hour, 400 * day, false}, {hour, 35 * day, true}, {15 * minute, 35 * day, false}, {minute, 3 * day, false}}

// A rollupKey with only a source is the total of all time. A flowID of 0 stands for all flows.
type rollupKey struct {
	width, bucket ledger.Millis
	flowID        int64
	source        ledger.Source
}

type rollup struct {
	Width, Bucket ledger.Millis
	FlowID        int64
	Source        ledger.Source
	Data          []byte
}

// A rollupChange is what some outcomes add to the roll-ups.
type rollupChange struct {
	tallies map[rollupKey]*ledger.Tally
	cost    int
}

// Busy reports whether many runs are ending or about to start, so that upkeep had better wait.
func (r *Reader) Busy(now ledger.Millis) (busy bool, err error) {
	err = r.db.Raw(`SELECT EXISTS (SELECT 1 FROM holds)
		OR EXISTS (SELECT 1 FROM triggers WHERE wake_at > 0 AND wake_at <= @soon ORDER BY wake_at LIMIT 1 OFFSET @many)
		OR (SELECT COALESCE(SUM(size), 0) FROM outcome_batches WHERE at > @lately) > @many`,
		map[string]any{"soon": now + 1000, "lately": now - 1000, "many": 200}).Row().Scan(&busy)
	return busy, err
}

// OutcomesWait reports whether RollUp has anything to do.
func (r *Reader) OutcomesWait() (waiting bool, err error) {
	err = r.db.Raw("SELECT EXISTS (SELECT 1 FROM outcome_batches)").Row().Scan(&waiting)
	return waiting, err
}

// RollUp moves some waiting outcomes into the roll-ups, and reports whether more may be waiting.
// While another server is at it, it does nothing.
func (tx *Tx) RollUp(now ledger.Millis) (more bool, err error) {
	if tx.postgres {
		var locked bool
		if err := tx.db.Raw("SELECT pg_try_advisory_xact_lock(?)", rollupLock).Row().Scan(&locked); err != nil || !locked {
			return false, err
		}
	}
	const atOnce = 50
	batches, err := scanAll[outcomeBatch](tx.db.Order("id").Limit(atOnce))
	if err != nil || len(batches) == 0 {
		return false, err
	}
	change := rollupChange{tallies: map[rollupKey]*ledger.Tally{}}
	var spent []int64
	for _, batch := range batches {
		batch.Data = change.take(batch.Data, now)
		if len(batch.Data) > 0 {
			if err := updateAll(tx, []*outcomeBatch{batch}, "data"); err != nil {
				return false, err
			}
			break
		}
		spent = append(spent, batch.ID)
	}
	if err := tx.db.Where(tx.among("id", spent)).Delete(&outcomeBatch{}).Error; err != nil {
		return false, fmt.Errorf("rolling up: %w", err)
	}
	if err := tx.addToRollups(change.tallies); err != nil {
		return false, err
	}
	return len(spent) < len(batches) || len(batches) == atOnce, nil
}

// take adds outcomes until the budget is spent, and returns the rest.
func (c *rollupChange) take(data ledger.Encoded, now ledger.Millis) []byte {
	for o := range data.Outcomes() {
		if c.add(o, now); c.cost >= rollupBudget {
			break
		}
	}
	return data
}

func (c *rollupChange) add(o *ledger.Outcome, now ledger.Millis) {
	source := ledger.Sources[o.Source]
	for _, level := range levels {
		key := rollupKey{width: level.width, source: source}
		if level.perFlow {
			key.flowID = o.FlowID
		}
		kept := ledger.Grid{From: floorTo(now-level.keep, level.width), To: ledger.Forever, Width: level.width}
		for bucket, series := range o.Times.InBars(kept) {
			key.bucket = bucket
			c.note(key, o, series.Count)
		}
	}
	// Totals are counters, which never fall.
	if o.IsNew() {
		c.note(rollupKey{source: source}, o, o.Times.Count())
	}
}

func (c *rollupChange) note(key rollupKey, o *ledger.Outcome, n int64) {
	if c.tallies[key] == nil {
		c.tallies[key] = &ledger.Tally{}
	}
	c.tallies[key].Note(o, n)
	c.cost++
}

func (tx *Tx) addToRollups(tallies map[rollupKey]*ledger.Tally) error {
	flowsByBucket := map[rollupKey][]int64{}
	for key := range tallies {
		bucket := rollupKey{width: key.width, bucket: key.bucket}
		flowsByBucket[bucket] = append(flowsByBucket[bucket], key.flowID)
	}
	for bucket, flowIDs := range flowsByBucket {
		stored, err := scanAll[rollup](tx.db.Where("width = ? AND bucket = ?", bucket.width, bucket.bucket).Where(tx.among("flow_id", flowIDs)))
		if err != nil {
			return err
		}
		for _, row := range stored {
			if tally := tallies[rollupKey{row.Width, row.Bucket, row.FlowID, row.Source}]; tally != nil {
				tally.AddEncoded(row.Data)
			}
		}
	}
	rows := make([]*rollup, 0, len(tallies))
	for key, tally := range tallies {
		rows = append(rows, &rollup{key.width, key.bucket, key.flowID, key.source, tally.Encode()})
	}
	_, err := insertAll(tx, rows, "ON CONFLICT (width, bucket, flow_id, source) DO UPDATE SET data = excluded.data")
	return err
}

// DropOldRollups deletes up to limit roll-ups of each level that no chart reads any more, and reports whether there were any.
func (tx *Tx) DropOldRollups(now ledger.Millis, limit int) (dropped bool, err error) {
	const key = "width, bucket, flow_id, source"
	for _, level := range levels {
		result := tx.db.Exec("DELETE FROM rollups WHERE ("+key+") IN (SELECT "+key+" FROM rollups WHERE width = ? AND bucket < ? ORDER BY "+key+" LIMIT ?)",
			level.width, floorTo(now-level.keep, level.width), limit)
		if result.Error != nil {
			return false, fmt.Errorf("dropping old roll-ups: %w", result.Error)
		}
		dropped = dropped || result.RowsAffected > 0
	}
	return dropped, nil
}
