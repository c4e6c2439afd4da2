package store

import "belfry/internal/ledger"

// A Notice is an alert or a recovery that has yet to reach its channel.
type Notice struct {
	ID int64
	// Channel is "" while the notice waits for there to be a default channel.
	Channel  string
	At       ledger.Millis
	Recovery bool
	// Novel marks the first alert of a trouble that the channel has not heard of lately.
	Novel bool
	// Flow is the flow's slug.
	Flow            string
	RunID           int64
	Subject, Detail string
	// Recipient is set on the copy for an address that a mail server put off while it took the others.
	// That copy is sent from RetryAt on.
	Recipient string
	RetryAt   ledger.Millis
}

// AddNotices puts notices in the outbox.
func (tx *Tx) AddNotices(notices []*Notice) error {
	if len(notices) == 0 {
		return nil
	}
	return tx.db.CreateInBatches(notices, 100).Error
}

// A Backlog is the notices that wait for one channel. Each instant is 0 where there is no such notice.
type Backlog struct {
	Channel string
	Count   int64
	// Oldest and Newest are of the notices for the whole channel, and OldestNovel of the novel among them.
	Oldest, Newest, OldestNovel ledger.Millis
	// RetryAt is the earliest of the notices for one recipient.
	RetryAt ledger.Millis
}

// Backlogs sums up the outbox by channel.
func (r *Reader) Backlogs() (backlogs []Backlog, err error) {
	err = r.db.Raw(`SELECT channel, count(*) AS count,
		coalesce(min(at) FILTER (WHERE recipient = ''), 0) AS oldest,
		coalesce(max(at) FILTER (WHERE recipient = ''), 0) AS newest,
		coalesce(min(at) FILTER (WHERE recipient = '' AND novel), 0) AS oldest_novel,
		coalesce(min(retry_at) FILTER (WHERE recipient <> ''), 0) AS retry_at
		FROM notices GROUP BY channel`).Scan(&backlogs).Error
	return backlogs, err
}

// Notices returns the oldest notices that wait for a channel.
func (r *Reader) Notices(channel string, limit int) ([]*Notice, error) {
	return scanAll[Notice](r.db.Where("channel = ?", channel).Order("id").Limit(limit))
}

// DeleteNotices takes notices out of the outbox.
func (tx *Tx) DeleteNotices(notices []*Notice) error {
	ids := make([]int64, len(notices))
	for i, notice := range notices {
		ids[i] = notice.ID
	}
	return tx.db.Where(tx.among("id", ids)).Delete(&Notice{}).Error
}

// MoveNotices readdresses what waits for the whole of one channel to another.
func (tx *Tx) MoveNotices(from, to string) error {
	return tx.db.Model(&Notice{}).Where("channel = ? AND recipient = ''", from).Update("channel", to).Error
}

// A RecentAlert is when a channel was last alerted to one kind of trouble in a flow.
type RecentAlert struct {
	FlowID  int64
	Kind    string
	Channel string
	At      ledger.Millis
}

// RecentAlerts returns those of these flows.
func (r *Reader) RecentAlerts(flowIDs []int64) ([]*RecentAlert, error) {
	return scanAll[RecentAlert](r.db.Where(r.among("flow_id", flowIDs)))
}

// SaveRecentAlerts adds or replaces them.
func (tx *Tx) SaveRecentAlerts(alerts []*RecentAlert) error {
	_, err := insertAll(tx, alerts, "ON CONFLICT (flow_id, kind, channel) DO UPDATE SET at = excluded.at")
	return err
}

// ForgetAlertsBefore removes those that are recent no more.
func (tx *Tx) ForgetAlertsBefore(instant ledger.Millis) error {
	return tx.db.Where("at < ?", instant).Delete(&RecentAlert{}).Error
}
