package store

import (
	"errors"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A Receipt says that a request has been taken up. Reply is empty until it has been answered.
type Receipt struct {
	Hash      string `gorm:"primaryKey"`
	Reply     []byte
	ExpiresAt ledger.Millis
}

// Receipt returns the receipt with that hash.
func (r *Reader) Receipt(hash string) (*Receipt, error) {
	var receipt Receipt
	err := r.db.Take(&receipt, "hash = ?", hash).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return nil, ErrNotFound
	}
	return &receipt, err
}

// AddReceipt drops the receipts that have expired, and stores one unless its hash is taken.
func (tx *Tx) AddReceipt(receipt Receipt, now ledger.Millis) (added bool, err error) {
	if err := tx.db.Where("expires_at <= ?", now).Delete(&Receipt{}).Error; err != nil {
		return false, err
	}
	result := tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(&receipt)
	return result.RowsAffected == 1, result.Error
}

// AnswerReceipt keeps the reply to a receipt's request.
func (tx *Tx) AnswerReceipt(hash string, reply []byte) error {
	return tx.db.Model(&Receipt{}).Where("hash = ?", hash).Update("reply", reply).Error
}

// DropReceipt lets a request be taken up again.
func (tx *Tx) DropReceipt(hash string) error {
	return tx.db.Where("hash = ?", hash).Delete(&Receipt{}).Error
}
