package store

import (
	"errors"
	"fmt"

	"belfry/internal/ledger"
)

// ErrLeaseLost is the error of a server whose runs have been given to others.
var ErrLeaseLost = errors.New("this server was out of touch for too long, and others took over its runs")

// WorkerRole is the Role of a replica that serves no pages, and so takes no pings.
const WorkerRole = "worker"

// A Replica is one running server. Its row is its lease: it may write for its runs only while the row exists.
type Replica struct {
	ID        int64
	Name      string
	Role      string
	Version   string
	ZoneData  string
	StartedAt ledger.Millis
	SeenAt    ledger.Millis
	// Running is how many runs it was working on when last seen, out of Capacity.
	Running  int64
	Capacity int64
}

// Replicas returns the servers that hold a lease, oldest first.
func (r *Reader) Replicas() ([]*Replica, error) { return scanAll[Replica](r.db.Order("id")) }

// AddReplica stores a replica and sets its ID.
func (tx *EngineTx) AddReplica(replica *Replica) error { return tx.db.Create(replica).Error }

// RenewLease records that a replica is alive.
func (tx *EngineTx) RenewLease(id int64, now ledger.Millis, running int) error {
	result := tx.db.Exec("UPDATE replicas SET seen_at = ?, running = ? WHERE id = ?", now, running, id)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrLeaseLost
	}
	return result.Error
}

// CheckLease fails unless the replica holds its lease, and keeps it from being revoked until
// the transaction ends. It includes ShareSchedules.
func (tx *EngineTx) CheckLease(id int64) error {
	if !tx.postgres {
		return nil
	}
	result := tx.db.Exec("SELECT pg_advisory_xact_lock_shared(?) FROM replicas WHERE id = ? FOR KEY SHARE", scheduleLock, id)
	if result.Error != nil {
		return fmt.Errorf("checking the lease: %w", result.Error)
	}
	if result.RowsAffected == 0 {
		return ErrLeaseLost
	}
	return nil
}

// RevokeLeases removes the replicas not seen since an instant.
func (tx *EngineTx) RevokeLeases(since ledger.Millis) error {
	lapsed := tx.db.Model(&Replica{}).Clauses(skipLocked).Select("id").Where("seen_at < ?", since)
	return tx.db.Where("id IN (?)", lapsed).Delete(&Replica{}).Error
}

// RemoveReplica gives up a lease.
func (tx *EngineTx) RemoveReplica(id int64) error { return tx.db.Delete(&Replica{}, id).Error }
