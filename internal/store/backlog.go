package store

import (
	"fmt"
	"strconv"
	"strings"

	"belfry/internal/ledger"
)

// backlogPrefix sorts backlogs after all other queues, in any collation.
const backlogPrefix = "zz"

// FlowBacklog names the queue for those runs of a flow that are past its share. There they are in no other flow's way.
func FlowBacklog(flowID int64, queue string) string {
	return fmt.Sprintf("%s%d/%s", backlogPrefix, flowID, queue)
}

// ParseBacklog undoes FlowBacklog. For any other queue it returns 0 and the same name.
func ParseBacklog(name string) (flowID int64, queue string) {
	rest, found := strings.CutPrefix(name, backlogPrefix)
	if !found {
		return 0, name
	}
	id, queue, _ := strings.Cut(rest, "/")
	flowID, _ = strconv.ParseInt(id, 10, 64)
	return flowID, queue
}

// FlowBacklogs returns those that have a run which may start, longest waiting first.
func (r *Reader) FlowBacklogs(now ledger.Millis) (heads []QueueHead, err error) {
	err = r.db.Raw(`WITH RECURSIVE queues (name) AS (
			SELECT (SELECT MIN(queue) FROM runs WHERE wake_at > 0 AND queue > '`+backlogPrefix+`')
			UNION ALL
			SELECT (SELECT MIN(queue) FROM runs WHERE wake_at > 0 AND queue > queues.name) FROM queues WHERE name IS NOT NULL)
		SELECT queue, at FROM (SELECT name AS queue, `+headOfQueue+` AS at FROM queues WHERE name IS NOT NULL) heads
		WHERE at > 0 ORDER BY at`, map[string]any{"now": now}).Scan(&heads).Error
	return heads, err
}

// LockUnexplainedRuns locks up to limit runs of a queue that might have started between two instants,
// and do not yet say what they are queued for.
func (tx *EngineTx) LockUnexplainedRuns(now ledger.Millis, queue string, from, until ledger.Millis, limit int) ([]*Run, error) {
	return scanAll[Run](tx.db.Clauses(skipLocked).
		Where("queue = @queue AND wake_at >= @from AND wake_at <= @until AND queued_at = 0 AND "+mayStart,
			map[string]any{"now": now, "queue": queue, "from": from, "until": until}).
		Order("wake_at, id").Limit(limit))
}

// HeldByPause finds those of some runs that a pause would keep back if they were queued.
func (r *Reader) HeldByPause(ids []int64, now ledger.Millis) (map[int64]bool, error) {
	held := map[int64]bool{}
	if len(ids) == 0 {
		return held, nil
	}
	var found []int64
	err := r.db.Raw("SELECT id FROM runs WHERE @these AND NOT "+notPaused, map[string]any{"these": r.among("id", ids), "now": now}).Scan(&found).Error
	for _, id := range found {
		held[id] = true
	}
	return held, err
}

// HeldAfterCrash reports whether a run that was recovered from a crash is kept back by a pause of everything.
func (r *Reader) HeldAfterCrash(id int64, now ledger.Millis) (held bool, err error) {
	const query = "SELECT EXISTS (SELECT 1 FROM runs WHERE id = @id AND wake_at > 0 AND " + heldAfterCrash + ")"
	err = r.db.Raw(query, map[string]any{"id": id, "now": now}).Scan(&held).Error
	return held, err
}
