// Package auth knows who someone is: passwords, tokens, roles and single sign-on.
package auth

import "time"

// A Role is how much someone may do. Each includes the ones before it.
type Role string

// The roles, from least to most.
const (
	Viewer   Role = "viewer"
	Operator Role = "operator"
	Editor   Role = "editor"
	Admin    Role = "admin"
)

var ranks = map[Role]int{Viewer: 1, Operator: 2, Editor: 3, Admin: 4}

// Includes reports whether r may do all that other may.
func (r Role) Includes(other Role) bool { return ranks[r] > 0 && ranks[r] >= ranks[other] }

// An Actor is whoever asks for something. The zero value is a stranger.
type Actor struct {
	// UserID is 0 for a token made on the command line.
	UserID int64
	// Name is what versions and the audit log show.
	Name string
	Role Role
	// TokenID is the token in use, or 0.
	TokenID int64
	// Reach is set if the token in use is limited to some flows.
	Reach *Reach
	// Expires is when the token in use ends, if it does. A token cannot make one that outlasts it.
	Expires time.Time
}
