package store

import (
	"database/sql"
	"errors"

	"gorm.io/gorm/clause"

	"belfry/internal/ledger"
)

// A TriggerAddress is the secret by which outsiders reach one trigger. It outlives publishes, and ends with its flow.
type TriggerAddress struct {
	Hash        string `gorm:"primaryKey"`
	FlowID      int64
	TriggerName string
	// Root is the path that the secret follows, such as /hooks/.
	Root   string
	Sealed []byte
	MadeAt ledger.Millis
}

// AddressByHash returns the address whose secret has that hash, without its Sealed.
func (r *Reader) AddressByHash(hash string) (*TriggerAddress, error) {
	address := new(TriggerAddress)
	row := r.queryRow("SELECT flow_id, trigger_name, root FROM trigger_addresses WHERE hash = $1", hash)
	err := row.Scan(&address.FlowID, &address.TriggerName, &address.Root)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, ErrNotFound
	}
	return address, err
}

// AddressOf returns a trigger's address under a root.
func (r *Reader) AddressOf(flowID int64, triggerName, root string) (*TriggerAddress, error) {
	return findOne[TriggerAddress](r.db.Where("flow_id = ? AND trigger_name = ? AND root = ?", flowID, Text(triggerName), root))
}

// AddAddress stores an address, unless its trigger has one already.
func (tx *Tx) AddAddress(address *TriggerAddress) error {
	return tx.db.Clauses(clause.OnConflict{DoNothing: true}).Create(address).Error
}

// DeleteAddress revokes a trigger's address, under every root.
func (tx *Tx) DeleteAddress(flowID int64, triggerName string) error {
	return tx.db.Where("flow_id = ? AND trigger_name = ?", flowID, Text(triggerName)).Delete(&TriggerAddress{}).Error
}

// DeleteAddresses revokes the addresses of all a flow's triggers.
func (tx *Tx) DeleteAddresses(flowID int64) error {
	return tx.db.Where("flow_id = ?", flowID).Delete(&TriggerAddress{}).Error
}
