package store

import (
	"fmt"
	"strings"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// mayStart leaves out the queued runs that a pause keeps back, which it never does to what a person starts by hand.
// The pause of a restore also keeps back the runs that had begun, which may have gone on elsewhere since the backup.
// Any pause of everything keeps back those recovered from a crash, which one of them may have caused.
// No pause keeps back a run that is picked up only to be canceled.
const mayStart = `wake_at > 0 AND (cancel <> '' OR planned_at > COALESCE(
	(SELECT MAX(paused_at) FROM pauses WHERE paused_until > @now AND paused_by = '` + ByRestore + `'), 0)
	AND NOT ` + heldAfterCrash + `
	AND (status <> 'queued' OR ` + notPaused + `))`

const heldAfterCrash = `((entry = ` + recoveredEntry + ` OR crashes > 0) AND EXISTS (SELECT 1 FROM pauses WHERE paused_until > @now))`

const notPaused = `(source = 'manual' OR (
	NOT EXISTS (SELECT 1 FROM pauses WHERE paused_until > @now) AND
	NOT EXISTS (SELECT 1 FROM triggers t WHERE t.id = runs.trigger_id AND (t.paused_until > ` + opaqueNow + ` OR t.flow_paused_until > @now))))`

// opaqueNow stands for @now where a partial index has the same comparison with 0. Given a bare parameter there,
// SQLite would compile the query again for each value, to see whether the index applies.
const opaqueNow = "CAST(@now AS BIGINT)"

// recoveredEntry is runner.Recovered.
const recoveredEntry = "1"

// NextWork is when the engine next has something to do.
type NextWork struct {
	// Trigger is when the first trigger wakes, or 0 if none does.
	Trigger ledger.Millis
	// Deadline is when the first job that a monitor watches runs out of time, or 0.
	Deadline ledger.Millis
	// Queues is those that have a run which may start, by name.
	Queues []QueueHead
	// Backlogs says that some flow has a backlog. Those are not among Queues.
	Backlogs bool
	// Cancels says that some run of this server is to be canceled.
	Cancels bool
	// FollowUp is when the first handoff or waiting period is due, or 0 if there is none.
	FollowUp ledger.Millis
	// LastPublish changes whenever a version goes live.
	LastPublish int64
}

// A QueueHead is when the first run of a queue may be picked up.
type QueueHead struct {
	Queue string
	At    ledger.Millis
}

// headOfQueue stops at the first run that sleeps, whatever may keep it back when it wakes, since thousands may lie behind it.
const headOfQueue = `COALESCE((SELECT wake_at FROM runs WHERE queue = queues.name AND wake_at > 0 AND (wake_at > ` + opaqueNow + ` OR ` + mayStart + `)
	ORDER BY wake_at LIMIT 1), 0)`

// The recursion steps from one queue's name to the next along the index. It ends on a NULL or the first backlog, so there is always a row.
const nextWork = `WITH RECURSIVE queues (name) AS (
		SELECT (SELECT MIN(queue) FROM runs WHERE wake_at > 0)
		UNION ALL
		SELECT (SELECT MIN(queue) FROM runs WHERE wake_at > 0 AND queue > queues.name) FROM queues WHERE name < '` + backlogPrefix + `')
	SELECT COALESCE((SELECT MIN(wake_at) FROM triggers WHERE wake_at > 0 AND wake_at <= @forever), 0),
		COALESCE((SELECT MIN(deadline) FROM monitors WHERE deadline > 0), 0),
		EXISTS (SELECT 1 FROM runs WHERE cancel <> '' AND owner = @owner),
		COALESCE((SELECT MIN(at) FROM (SELECT MIN(wake_at) AS at FROM handoffs UNION ALL SELECT MIN(wake_at) FROM periods WHERE wake_at > 0) due), 0),
		COALESCE((SELECT MAX(id) FROM activations), 0),
		COALESCE(name, ''),
		CASE WHEN name < '` + backlogPrefix + `' THEN ` + headOfQueue + ` ELSE 0 END
	FROM queues`

// NextWork is all that an idle engine asks, in one query.
func (r *Reader) NextWork(owner int64, now ledger.Millis) (NextWork, error) {
	var next NextWork
	rows, err := r.db.Raw(nextWork, map[string]any{"now": now, "owner": owner, "forever": ledger.Forever}).Rows()
	if err != nil {
		return next, fmt.Errorf("looking for work: %w", err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var head QueueHead
		if err := rows.Scan(&next.Trigger, &next.Deadline, &next.Cancels, &next.FollowUp, &next.LastPublish, &head.Queue, &head.At); err != nil {
			return next, fmt.Errorf("looking for work: %w", err)
		}
		if strings.HasPrefix(head.Queue, backlogPrefix) {
			next.Backlogs = true
		}
		if head.At > 0 {
			next.Queues = append(next.Queues, head)
		}
	}
	return next, rows.Err()
}

// LockReadyRuns locks up to limit runs of a queue that may be picked up now, longest waiting first.
func (tx *EngineTx) LockReadyRuns(now ledger.Millis, queue string, limit int) ([]*Run, error) {
	return scanAll[Run](tx.readyRuns(now, queue, limit).Clauses(skipLocked))
}

// HasReadyRuns reports whether LockReadyRuns would find any.
func (r *Reader) HasReadyRuns(now ledger.Millis, queue string) (bool, error) {
	var ready bool
	err := r.db.Raw("SELECT EXISTS (?)", r.readyRuns(now, queue, 1).Model(&Run{}).Select("1")).Scan(&ready).Error
	return ready, err
}

func (r *Reader) readyRuns(now ledger.Millis, queue string, limit int) *gorm.DB {
	return r.db.Where("queue = @queue AND wake_at <= @now AND "+mayStart, map[string]any{"now": now, "queue": queue}).
		Order("wake_at, id").Limit(limit)
}

// RewindQueues lets go now the queued runs that a wrong clock let go in the future.
func (tx *EngineTx) RewindQueues(now ledger.Millis) error {
	return tx.db.Exec(`UPDATE runs SET wake_at = @now WHERE wake_at > 0 AND wake_at > @now
		AND status = 'queued' AND (due_at <= @now OR NOT `+hasRule+`)`, map[string]any{"now": now}).Error
}

// An OwnedRun is what a server must know of a run before it stores its progress.
type OwnedRun struct {
	ID, FlowID int64
	Cancel     string
	// Followed says that some trigger follows its flow. Asked here, that costs other flows no query.
	Followed bool

	// Damaged names a column that could not be read.
	Damaged string `gorm:"-"`
}

func (r *OwnedRun) markDamaged(column string) { r.Damaged = column }

// LockOwnedRuns returns those of the runs that a server still owns.
func (tx *EngineTx) LockOwnedRuns(owner int64, ids []int64) ([]*OwnedRun, error) {
	const columns = "id, flow_id, cancel, " + flowIsFollowed + " AS followed"
	return scanAll[OwnedRun](tx.db.Table("runs").Clauses(forUpdate).Select(columns).Where(tx.among("id", ids)).Where("owner = ?", owner))
}

// Cancellations returns the ID and Cancel of the runs that a server is asked to cancel.
func (r *Reader) Cancellations(owner int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, cancel").Where("cancel <> '' AND owner = ?", owner))
}

// RunsOwnedBy returns the ID and TriggerID of a server's unfinished runs.
func (r *Reader) RunsOwnedBy(owner int64) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, trigger_id").Where("finished_at = 0 AND owner = ?", owner))
}

// RefreshLastSuccess gives runs that are about to start their trigger's LastSuccessAt as it is now.
func (r *Reader) RefreshLastSuccess(runs []*Run) error {
	if len(runs) == 0 {
		return nil
	}
	ids := make([]int64, len(runs))
	for i, run := range runs {
		ids[i] = run.TriggerID
	}
	triggers, err := scanAll[Trigger](r.db.Select("id, last_success_at").Where(r.among("id", ids)))
	latest := make(map[int64]ledger.Millis, len(triggers))
	for _, trigger := range triggers {
		latest[trigger.ID] = trigger.LastSuccessAt
	}
	for _, run := range runs {
		run.LastSuccessAt = max(run.LastSuccessAt, latest[run.TriggerID])
	}
	return err
}

// Orphans returns the ID, TriggerID and Owner of up to limit unfinished runs whose server is gone.
// It leaves out those that have a living heir, unless that is the server which asks.
func (r *Reader) Orphans(asker int64, limit int) ([]*Run, error) {
	return scanAll[Run](r.db.Select("id, trigger_id, owner").
		Where("finished_at = 0 AND owner <> 0 AND owner NOT IN (SELECT id FROM replicas)").
		Where("owner NOT IN (SELECT owner FROM mark_files WHERE heir <> ? AND heir IN (SELECT id FROM replicas))", asker).Limit(limit))
}
