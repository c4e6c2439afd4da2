package store

import (
	"fmt"

	"gorm.io/gorm"

	"belfry/internal/ledger"
)

// ByRestore is the By of the pause that restored data starts with.
const ByRestore = "belfry restore"

// A GlobalPause is a pause of everything. Past ones are kept until every trigger has recorded their times.
type GlobalPause struct {
	ID           int64
	ledger.Pause `gorm:"embedded;embeddedPrefix:paused_"`
}

// TableName implements schema.Tabler.
func (GlobalPause) TableName() string { return "pauses" }

// GlobalPauses returns the pauses of everything, oldest first.
func (r *Reader) GlobalPauses() ([]ledger.Pause, error) {
	rows, err := scanAll[GlobalPause](r.db.Order("id"))
	pauses := make([]ledger.Pause, len(rows))
	for i, row := range rows {
		pauses[i] = row.Pause
	}
	return pauses, err
}

// PauseAll starts a pause of everything, in place of any that is in force.
func (tx *EngineTx) PauseAll(pause ledger.Pause) error {
	if err := tx.ResumeAll(pause.At); err != nil {
		return err
	}
	pause.Note = Text(pause.Note)
	return tx.db.Create(&GlobalPause{Pause: pause}).Error
}

// ResumeAll ends the pause of everything, if there is one.
func (tx *EngineTx) ResumeAll(now ledger.Millis) error {
	if err := tx.LockSchedules(); err != nil {
		return err
	}
	ended := tx.db.Exec("UPDATE pauses SET paused_until = ? WHERE paused_until > ?", now, now)
	if ended.Error != nil || ended.RowsAffected == 0 {
		return ended.Error
	}
	if err := tx.WakeTriggersOnTime(); err != nil {
		return err
	}
	return tx.db.Exec("DELETE FROM pauses WHERE paused_until < (SELECT MIN(through) FROM triggers WHERE wake_at > 0)").Error
}

// WakeTriggersOnTime is for when a stop ends early. A stopped trigger sleeps past its next time, to extend its record only now and then.
func (tx *EngineTx) WakeTriggersOnTime() error {
	return tx.db.Exec("UPDATE triggers SET wake_at = next_at WHERE next_at > 0 AND wake_at > next_at").Error
}

// RewindPauses keeps the pause of everything as it stood at was, for a clock that has gone back to now.
func (tx *EngineTx) RewindPauses(was, now ledger.Millis) error {
	if err := tx.db.Exec("UPDATE pauses SET paused_until = ? WHERE paused_until > ? AND paused_until <= ?", now, now, was).Error; err != nil {
		return err
	}
	return tx.db.Exec("UPDATE pauses SET paused_at = ? WHERE paused_at > ?", now, now).Error
}

// FollowPauses has the runs that sleep through a pause wake when their pauses now end: those of some flows or, given none, of all.
func (tx *EngineTx) FollowPauses(now ledger.Millis, flowIDs ...int64) error {
	const lastEnd = `(SELECT MAX(at) FROM (SELECT CAST(? AS BIGINT) AS at UNION ALL SELECT paused_until FROM pauses
		UNION ALL SELECT t.paused_until FROM triggers t WHERE t.id = runs.trigger_id
		UNION ALL SELECT t.flow_paused_until FROM triggers t WHERE t.id = runs.trigger_id) ends)`
	asleep := tx.db.Model(&Run{}).Where("finished_at = 0 AND wake_at > 0 AND wake_at > ? AND status = 'queued' AND queued_for = ?", now, ledger.ForResume)
	if len(flowIDs) > 0 {
		asleep = asleep.Where(tx.among("flow_id + 0", flowIDs))
	}
	if err := asleep.Update("wake_at", gorm.Expr(lastEnd, now)).Error; err != nil {
		return fmt.Errorf("releasing paused runs: %w", err)
	}
	return nil
}
