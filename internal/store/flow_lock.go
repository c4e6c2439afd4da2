package store

import (
	"fmt"
	"slices"
	"strings"

	"belfry/internal/ledger"
)

// A FlowLock is the lock that a flow's live version names.
type FlowLock struct {
	FlowID int64 `gorm:"primaryKey;autoIncrement:false"`
	Name   string
	// Most is how many runs may hold the lock while one of this flow does.
	Most int64
}

// A LockHolder says that a run holds a lock for as long as it is unfinished.
type LockHolder struct {
	RunID  int64
	Name   string
	FlowID int64
	Most   int64
}

// linePrefix puts the lines of locks among the backlogs, which an idle engine does not look through.
const linePrefix = backlogPrefix + "lock/"

// namesAtOnce keeps a list of locks within the parameters that a statement may have.
const namesAtOnce = 1000

// LockLine names the queue of the runs that have yet to get a lock.
func LockLine(name string) string { return linePrefix + name }

// ParseLockLine undoes LockLine.
func ParseLockLine(queue string) (name string, isLine bool) {
	return strings.CutPrefix(queue, linePrefix)
}

// NeedsLock reports whether the run may not start before it gets a lock.
func (r *Run) NeedsLock() bool { return strings.HasPrefix(r.Queue, linePrefix) }

// FlowLocks returns, by flow, the locks that the live versions of these flows name.
func (r *Reader) FlowLocks(flowIDs ...int64) (map[int64]FlowLock, error) {
	rows, err := scanAll[FlowLock](r.db.Where(r.among("flow_id", flowIDs)))
	locks := make(map[int64]FlowLock, len(rows))
	for _, row := range rows {
		locks[row.FlowID] = *row
	}
	return locks, err
}

// SetFlowLock stores a flow's lock, or removes it if it has no name.
func (tx *EngineTx) SetFlowLock(lock FlowLock) error {
	if lock.Name == "" {
		return tx.db.Delete(&FlowLock{}, lock.FlowID).Error
	}
	_, err := insertAll(tx.Tx, []*FlowLock{&lock}, "ON CONFLICT (flow_id) DO UPDATE SET name = excluded.name, most = excluded.most")
	return err
}

// A LockUser is a flow whose live version names a lock.
type LockUser struct {
	Slug string
	Most int64
}

// LockUsers returns up to limit of the flows that name a lock: first those that do not give it this Most.
func (r *Reader) LockUsers(name string, most int64, limit int) (users []LockUser, err error) {
	err = r.db.Raw(`SELECT slug, most FROM flow_locks l JOIN flows f ON f.id = l.flow_id
		WHERE l.name = ? ORDER BY most = ?, slug LIMIT ?`, name, most, limit).Scan(&users).Error
	return users, err
}

// Holders is the runs that hold one lock, oldest first.
type Holders []*LockHolder

// Full reports whether one more run would pass the limit of any that holds the lock.
func (h Holders) Full() bool {
	return slices.ContainsFunc(h, func(holder *LockHolder) bool { return holder.Most <= int64(len(h)) })
}

// Admit reports whether a run with this limit of its own may join them.
func (h Holders) Admit(most int64) bool { return !h.Full() && int64(len(h)) < most }

const holderIsUnfinished = "EXISTS (SELECT 1 FROM runs WHERE id = lock_holders.run_id AND finished_at + 0 = 0)"

// LockHolders returns the holders of these locks, by name.
func (r *Reader) LockHolders(names []string) (map[string]Holders, error) {
	holders := map[string]Holders{}
	for some := range slices.Chunk(names, namesAtOnce) {
		rows, err := scanAll[LockHolder](r.db.Where("name IN ? AND "+holderIsUnfinished, some).Order("name, run_id"))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			holders[row.Name] = append(holders[row.Name], row)
		}
	}
	return holders, nil
}

// AddLockHolders stores holders, and forgets the runs that held the same locks and have ended.
func (tx *EngineTx) AddLockHolders(holders []*LockHolder) error {
	if len(holders) == 0 {
		return nil
	}
	names := make([]string, len(holders))
	for i, holder := range holders {
		names[i] = holder.Name
	}
	if err := tx.db.Where("name IN ? AND NOT "+holderIsUnfinished, slices.Compact(names)).Delete(&LockHolder{}).Error; err != nil {
		return fmt.Errorf("forgetting the past holders of locks: %w", err)
	}
	_, err := insertAll(tx.Tx, holders, "ON CONFLICT (run_id, name) DO UPDATE SET most = excluded.most")
	return err
}

// RemoveLockHolders has runs give up their locks, and returns the IDs of those that held any.
func (tx *EngineTx) RemoveLockHolders(runIDs []int64) (held []int64, err error) {
	err = tx.db.Raw("DELETE FROM lock_holders WHERE ? RETURNING run_id", tx.among("run_id", runIDs)).Scan(&held).Error
	return held, err
}

// TryGranting reports whether this transaction is the only one that may give locks to runs.
func (tx *EngineTx) TryGranting() (bool, error) { return tx.tryAdvisoryLock(grantingLock) }

func (tx *Tx) tryAdvisoryLock(key int64) (got bool, err error) {
	if !tx.postgres {
		return true, nil
	}
	err = tx.db.Raw("SELECT pg_try_advisory_xact_lock(?)", key).Row().Scan(&got)
	return got, err
}

// LockFirstInLine is LockReadyRuns for a queue whose order matters: it stops at a run that another transaction has locked.
func (tx *EngineTx) LockFirstInLine(now ledger.Millis, queue string, limit int) ([]*Run, error) {
	if !tx.postgres {
		return tx.LockReadyRuns(now, queue, limit)
	}
	first, err := scanAll[Run](tx.readyRuns(now, queue, limit).Select("id"))
	if err != nil {
		return nil, err
	}
	locked, err := scanAll[Run](tx.readyRuns(now, queue, limit).Clauses(skipLocked).Where(tx.among("id", RunIDs(first))))
	for i, run := range locked {
		if run.ID != first[i].ID {
			return locked[:i], err
		}
	}
	return locked, err
}

// ExplainLines marks the runs of these lines that might have started between two instants as queued,
// for some words and the name of their lock. It passes over those that another transaction has locked.
func (tx *EngineTx) ExplainLines(now ledger.Millis, queues []string, words string, from, until ledger.Millis) error {
	for some := range slices.Chunk(queues, namesAtOnce) {
		unexplained := tx.db.Model(&Run{}).Clauses(skipLocked).Select("id").
			Where("queue IN @queues AND wake_at >= @from AND wake_at <= @until AND queued_at + 0 = 0 AND "+mayStart,
				map[string]any{"now": now, "queues": some, "from": from, "until": until})
		err := tx.db.Exec("UPDATE runs SET queued_at = wake_at, queued_for = CAST(? AS TEXT) || substr(queue, CAST(? AS INTEGER)) WHERE id IN (?)",
			words, len(linePrefix)+1, unexplained).Error
		if err != nil {
			return fmt.Errorf("saying what runs are queued for: %w", err)
		}
	}
	return nil
}

// CountAheadInLine counts the runs that may start and come before one in its queue.
func (r *Reader) CountAheadInLine(run *Run, now ledger.Millis) (count int64, err error) {
	err = r.db.Model(&Run{}).Where("queue = @queue AND wake_at <= @at AND (wake_at < @at OR id < @id) AND "+mayStart,
		map[string]any{"queue": run.Queue, "at": run.WakeAt, "id": run.ID, "now": now}).Count(&count).Error
	return count, err
}

// LockUnfinishedRuns locks all of a flow's, in any lane.
func (tx *EngineTx) LockUnfinishedRuns(flowID int64) ([]*Run, error) {
	return scanAll[Run](tx.lockingUnfinished(flowID))
}

// SaveQueues writes where locked runs wait, and what for.
func (tx *EngineTx) SaveQueues(runs []*Run) error {
	return updateAll(tx.Tx, runs, "queue", "queued_for", "queued_at")
}
