package store

import (
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A WebhookRoute says where a trigger's deliveries go at one moment.
type WebhookRoute struct {
	// LiveVersionID and TrialVersionID are those in which the trigger fires, or 0.
	LiveVersionID, TrialVersionID int64
	// Listening says that someone waits for a sample.
	Listening bool
}

// WebhookRoute is all that a delivery asks about its trigger, in one query.
func (r *Reader) WebhookRoute(flowID int64, triggerName string, now ledger.Millis) (*WebhookRoute, error) {
	const query = `SELECT
		COALESCE((SELECT version_id FROM triggers WHERE flow_id = $1 AND name = $2 AND NOT trial), 0),
		COALESCE((SELECT version_id FROM triggers WHERE flow_id = $1 AND name = $2 AND trial AND expires_at > $3), 0),
		EXISTS (SELECT 1 FROM webhook_samples WHERE flow_id = $1 AND trigger_name = $2 AND listening_until > $3)`
	route := new(WebhookRoute)
	row := r.queryRow(query, flowID, triggerName, int64(now))
	return route, row.Scan(&route.LiveVersionID, &route.TrialVersionID, &route.Listening)
}

// A WebhookSample is the one delivery that is kept to build a flow on.
type WebhookSample struct {
	FlowID      int64  `gorm:"primaryKey;autoIncrement:false"`
	TriggerName string `gorm:"primaryKey"`
	// ListeningUntil is how long the next delivery takes its place, and ByEditor says that no admin asked for that.
	ListeningUntil ledger.Millis
	ByEditor       bool
	// CaughtAt is 0 until there is one. Input and Request are as in a Run.
	CaughtAt       ledger.Millis
	Input, Request string
}

func (r *Reader) ofTrigger(flowID int64, triggerName string) *gorm.DB {
	return r.db.Where("flow_id = ? AND trigger_name = ?", flowID, Text(triggerName))
}

// WebhookSample returns a trigger's sample, which is zero if there is none.
func (r *Reader) WebhookSample(flowID int64, triggerName string) (sample WebhookSample, err error) {
	err = r.ofTrigger(flowID, triggerName).Limit(1).Find(&sample).Error
	return sample, err
}

// ListenForSample stores ListeningUntil and ByEditor, and keeps any sample until the next is caught.
func (tx *Tx) ListenForSample(sample WebhookSample) error {
	key := []clause.Column{{Name: "flow_id"}, {Name: "trigger_name"}}
	return tx.db.Clauses(clause.OnConflict{Columns: key, DoUpdates: clause.AssignmentColumns([]string{"listening_until", "by_editor"})}).Create(&sample).Error
}

// CatchSample stores a sample and ends the listening. It reports false if another delivery came first.
func (tx *Tx) CatchSample(sample WebhookSample) (bool, error) {
	caught := tx.ofTrigger(sample.FlowID, sample.TriggerName).Model(&WebhookSample{}).Where("listening_until > ?", sample.CaughtAt).
		Updates(map[string]any{"listening_until": 0, "caught_at": sample.CaughtAt, "input": sample.Input, "request": sample.Request})
	return caught.RowsAffected > 0, caught.Error
}

// DeleteSample forgets a trigger's sample, and ends any listening.
func (tx *Tx) DeleteSample(flowID int64, triggerName string) error {
	return tx.ofTrigger(flowID, triggerName).Delete(&WebhookSample{}).Error
}

// RefusalsShownFor is how long after the last of a cause its refusals are still told of.
const RefusalsShownFor = 7 * 24 * time.Hour

// A WebhookRefusal counts a trigger's refused deliveries of one cause, and describes the last.
type WebhookRefusal struct {
	FlowID      int64
	TriggerName string
	Cause       string
	Count       int64
	LastAt      ledger.Millis
	Status      int64
	Reason      string
}

// AddRefusal adds to the count of a cause, which starts afresh if it was no longer shown.
func (tx *Tx) AddRefusal(refusal WebhookRefusal) error {
	refusal.Reason = Text(refusal.Reason)
	count := gorm.Expr("excluded.count + CASE WHEN webhook_refusals.last_at > ? THEN webhook_refusals.count ELSE 0 END", refusal.LastAt.Add(-RefusalsShownFor))
	return tx.db.Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "flow_id"}, {Name: "trigger_name"}, {Name: "cause"}},
		DoUpdates: append(clause.AssignmentColumns([]string{"last_at", "status", "reason"}), clause.Assignment{Column: clause.Column{Name: "count"}, Value: count}),
	}).Create(&refusal).Error
}

// WebhookRefusals returns a trigger's recent ones, latest first.
func (r *Reader) WebhookRefusals(flowID int64, triggerName string, now ledger.Millis) ([]*WebhookRefusal, error) {
	return findAll[WebhookRefusal](r.ofTrigger(flowID, triggerName).Where("last_at > ?", now.Add(-RefusalsShownFor)).Order("last_at DESC, cause"))
}
