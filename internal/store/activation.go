package store

import "belfry/internal/ledger"

// An Activation is the moment at which a version became a flow's live one.
type Activation struct {
	ID        int64
	FlowID    int64
	VersionID int64
	At        ledger.Millis
}

// AddActivation stores an activation.
func (tx *EngineTx) AddActivation(activation Activation) error {
	return tx.db.Create(&activation).Error
}

// Activations returns all of a flow's, oldest first.
func (r *Reader) Activations(flowID int64) ([]*Activation, error) {
	return findAll[Activation](r.db.Where("flow_id = ?", flowID).Order("at, id"))
}
