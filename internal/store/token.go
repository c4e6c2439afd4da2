package store

import (
	"encoding/json"

	"belfry/internal/auth"
	"belfry/internal/ledger"
)

// A Token lets a program use the API.
type Token struct {
	ID   int64
	Hash string
	Name string
	// UserID is 0 for a token made on the server's command line.
	UserID  int64
	Role    auth.Role
	AddedAt ledger.Millis
	// ExpiresAt is 0 for a token that does not expire.
	ExpiresAt ledger.Millis
	UsedAt    ledger.Millis
	// MakerID is the token that made this one, or 0.
	MakerID int64
	// FlowIDs is a JSON array of the only flows that it reaches, or "" for all.
	FlowIDs string `gorm:"column:flow_ids"`
}

// Flows returns the only flows that the token reaches, or nil for all. If that cannot be read, it reaches none.
func (t *Token) Flows() []int64 {
	if t.FlowIDs == "" {
		return nil
	}
	var ids []int64
	if err := json.Unmarshal([]byte(t.FlowIDs), &ids); err != nil || len(ids) == 0 {
		return []int64{noSuchFlow}
	}
	return ids
}

const noSuchFlow = -1

// SetFlows limits the token to some flows or, given nil, lifts that.
func (t *Token) SetFlows(ids []int64) {
	t.FlowIDs = ""
	if ids != nil {
		encoded, _ := json.Marshal(ids) // numbers always encode
		t.FlowIDs = string(encoded)
	}
}

// Tokens returns every token, newest first.
func (r *Reader) Tokens() ([]*Token, error) { return findAll[Token](r.db.Order("id DESC")) }

// LiveToken returns the token that has that hash and has not expired. Every API request asks, so it avoids findOne.
func (r *Reader) LiveToken(hash string, now ledger.Millis) (*Token, error) {
	return scanOne[Token](r.db.Where("hash = ? AND (expires_at = 0 OR expires_at > ?)", hash, now))
}

// Token returns the token with an ID.
func (r *Reader) Token(id int64) (*Token, error) { return findOne[Token](r.db.Where("id = ?", id)) }

// AddToken stores a token and sets its ID.
func (tx *Tx) AddToken(token *Token) error { return tx.db.Create(token).Error }

// MarkTokenUsed records when a token was last seen.
func (tx *Tx) MarkTokenUsed(id int64, now ledger.Millis) error {
	return tx.db.Exec("UPDATE tokens SET used_at = ? WHERE id = ?", now, id).Error
}

// DeleteToken revokes a token.
func (tx *Tx) DeleteToken(id int64) error { return tx.db.Delete(&Token{}, id).Error }
