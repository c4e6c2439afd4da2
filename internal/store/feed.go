package store

import "belfry/internal/ledger"

// A Feed is an address from which a calendar program reads planned runs.
type Feed struct {
	ID   int64
	Hash string
	// At most one of FlowSlug and Tag is set. With neither, the feed has every flow.
	FlowSlug string
	Tag      string
	// UserID and TokenID are its maker's, and either may be 0. It ends with each.
	UserID  int64
	TokenID int64
	AddedAt ledger.Millis
	UsedAt  ledger.Millis
}

// Feeds returns every feed, newest first.
func (r *Reader) Feeds() ([]*Feed, error) { return findAll[Feed](r.db.Order("id DESC")) }

// FeedByHash returns the feed whose secret has that hash.
func (r *Reader) FeedByHash(hash string) (*Feed, error) {
	return findOne[Feed](r.db.Where("hash = ?", hash))
}

// AddFeed stores a feed and sets its ID.
func (tx *Tx) AddFeed(feed *Feed) error { return tx.db.Create(feed).Error }

// MarkFeedUsed records when a feed was last read.
func (tx *Tx) MarkFeedUsed(id int64, now ledger.Millis) error {
	return tx.db.Model(&Feed{}).Where("id = ?", id).Update("used_at", now).Error
}

// DeleteFeed revokes a feed.
func (tx *Tx) DeleteFeed(id int64) error { return tx.db.Delete(&Feed{}, id).Error }
