package auth

import (
	"strings"

	"belfry/internal/problem"
)

// Roles lists the roles from least to most.
var Roles = []Role{Viewer, Operator, Editor, Admin}

// ParseRole reads a role's name in any case.
func ParseRole(text string) (Role, problem.List) {
	role := Role(strings.ToLower(strings.TrimSpace(text)))
	if !role.Includes(Viewer) {
		return "", problem.New("role", "choose viewer, operator, editor or admin")
	}
	return role, nil
}

// AtMost returns r, or limit if r is more than that.
func (r Role) AtMost(limit Role) Role {
	if limit.Includes(r) {
		return r
	}
	return limit
}
