package store

import (
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Channel is a place that messages are sent to, and how the sending of alerts to it stands.
type Channel struct {
	Name string `gorm:"primaryKey"`
	// Sealed is a notify.Channel as JSON, encrypted.
	Sealed []byte
	// ListsRecipients says that those settings list whom steps may send to, so that editors may name recipients.
	ListsRecipients bool
	// RetryAt is when a server may next send alerts: after a failure, or once another's claim has lapsed.
	RetryAt   ledger.Millis
	Failures  int64
	LastError string
	// BusyUntil moves on with each alert sent, and is how their rate is limited.
	BusyUntil ledger.Millis
	// WaveSince and WaveLast are the first and the latest of the novel alerts that it was last sent in close succession.
	WaveSince ledger.Millis
	WaveLast  ledger.Millis
}

// Channel returns the channel with this name.
func (r *Reader) Channel(name string) (*Channel, error) {
	return scanOne[Channel](r.db.Where("name = ?", Text(name)))
}

// Channels lists the channels by name.
func (r *Reader) Channels() ([]*Channel, error) { return scanAll[Channel](r.db.Order("name")) }

// ChannelNames lists the names of the channels.
func (r *Reader) ChannelNames() (names []string, err error) {
	err = r.db.Model(&Channel{}).Order("name").Pluck("name", &names).Error
	return names, err
}

// ClosedChannelNames lists the channels for which editors may not name recipients.
func (r *Reader) ClosedChannelNames() (names []string, err error) {
	err = r.db.Model(&Channel{}).Where("NOT lists_recipients").Pluck("name", &names).Error
	return names, err
}

// SaveChannel adds or replaces a channel, and forgets how earlier sending went.
func (tx *Tx) SaveChannel(name string, sealed []byte, listsRecipients bool) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&Channel{Name: name, Sealed: sealed, ListsRecipients: listsRecipients}).Error
}

// DeleteChannel removes a channel and whatever still waits for it, or returns ErrNotFound.
func (tx *Tx) DeleteChannel(name string) error {
	if err := tx.deleteNamed(&Channel{}, name); err != nil {
		return err
	}
	return tx.db.Where("channel = ?", name).Delete(&Notice{}).Error
}

// ClaimChannel keeps other servers from sending alerts to a channel until a time.
// It reports false if one of them has been there since the channel was read.
func (tx *Tx) ClaimChannel(channel *Channel, until ledger.Millis) (bool, error) {
	result := tx.db.Model(&Channel{}).Where("name = ? AND retry_at = ?", channel.Name, channel.RetryAt).
		Where("busy_until = ? AND wave_last = ?", channel.BusyUntil, channel.WaveLast).
		Update("retry_at", until)
	return result.RowsAffected == 1, result.Error
}

// ReleaseChannel stores how sending went, unless the claim has lapsed or the channel was saved meanwhile.
func (tx *Tx) ReleaseChannel(channel *Channel, claimedUntil ledger.Millis) error {
	return tx.db.Model(&Channel{}).Where("name = ? AND retry_at = ?", channel.Name, claimedUntil).Updates(map[string]any{
		"retry_at": channel.RetryAt, "failures": channel.Failures, "last_error": Text(channel.LastError), "busy_until": channel.BusyUntil,
		"wave_since": channel.WaveSince, "wave_last": channel.WaveLast,
	}).Error
}

// LiveVersionsWith returns the live versions whose documents hold some text.
func (r *Reader) LiveVersionsWith(text string) ([]*Version, error) {
	return scanAll[Version](r.db.Select("versions.*").Joins("JOIN flows ON flows.live_version_id = versions.id AND flows.deleted_at = 0").
		Where("replace(document, ?, '') <> document", Text(text)))
}
