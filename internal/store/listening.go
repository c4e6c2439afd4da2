package store

import "belfry/internal/ledger"

// listeningsKept is longer than any monitor is likely to wait. A wait that is longer still counts as unwatched.
const listeningsKept = 400 * day

// A Listening is a stretch of time throughout which some server took pings.
type Listening struct{ FromAt, UntilAt ledger.Millis }

// ListeningsSince returns those that reach an instant or beyond.
func (r *Reader) ListeningsSince(instant ledger.Millis) ([]*Listening, error) {
	return scanAll[Listening](r.db.Where("until_at >= ?", instant))
}

// ListenedUntil adds a listening, or lengthens the one that began at the same instant.
func (tx *Tx) ListenedUntil(from, now ledger.Millis) error {
	_, err := insertAll(tx, []*Listening{{from, now}}, "ON CONFLICT (from_at) DO UPDATE SET until_at = excluded.until_at")
	return err
}

// DropOldListenings also deletes those that a wrong clock put in the future.
func (tx *Tx) DropOldListenings(now ledger.Millis) error {
	return tx.db.Where("until_at < ? OR until_at > ?", now-listeningsKept, now+minute).Delete(&Listening{}).Error
}
