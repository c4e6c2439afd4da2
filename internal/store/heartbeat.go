package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A HeartbeatFailure says that a server's latest call to the outside monitor failed.
type HeartbeatFailure struct {
	Server string `gorm:"primaryKey"`
	// Since is the first of the failed calls in a row, and At the latest.
	Since  ledger.Millis
	At     ledger.Millis
	Reason string
}

// HeartbeatFailures returns those whose latest call was after an instant, oldest first.
func (r *Reader) HeartbeatFailures(after ledger.Millis) (failures []HeartbeatFailure, err error) {
	err = r.db.Where("at > ?", after).Order("since, server").Find(&failures).Error
	return failures, err
}

// SaveHeartbeatFailure adds or replaces a server's.
func (tx *Tx) SaveHeartbeatFailure(failure HeartbeatFailure) error {
	failure.Reason = Text(failure.Reason)
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&failure).Error
}

// DeleteHeartbeatFailure removes a server's.
func (tx *Tx) DeleteHeartbeatFailure(server string) error {
	return tx.db.Where("server = ?", server).Delete(&HeartbeatFailure{}).Error
}

// DeleteHeartbeatFailures removes those of all servers.
func (tx *Tx) DeleteHeartbeatFailures() error {
	return tx.db.Exec("DELETE FROM heartbeat_failures").Error
}
