// Package access decides who may do what. Routes, the editor's operations, use cases and
// templates all ask Authorize, so a page offers exactly what will be accepted.
package access

import (
	"cmp"
	"fmt"
	"slices"

	"belfry/internal/app/refusal"
	"belfry/internal/auth"
	"belfry/internal/flow"
)

// CommandLine is whoever runs a command with access to the database itself.
var CommandLine = auth.Actor{Name: "command line", Role: auth.Admin}

// A Resource is what an action is taken on, as far as that bears on who may take it.
type Resource struct {
	// Documents are those that the action changes or sets going.
	Documents []flow.Document
	// NoOperators says that the flow's live version does not let operators run it.
	NoOperators bool
	// Secrets names those that the action uses beside the documents' own.
	Secrets []string
	// ClosedSecrets lists the secrets that editors may not use. It is called only if any is named.
	ClosedSecrets func() ([]string, error)
	// Connections and ClosedConnections are the same for connections.
	Connections       []string
	ClosedConnections func() ([]string, error)
	// ClosedChannels lists the channels for which editors may not name recipients.
	ClosedChannels func() ([]string, error)
}

// Any stands for no resource in particular, so that only the role counts.
var Any Resource

// Authorize returns why someone may not take an action on a resource, or nil if they may.
func Authorize(who auth.Actor, action Action, on Resource) error {
	rule, known := rules[action]
	switch {
	case !known:
		return refusal.New(refusal.ErrForbidden, "Nobody may do this.")
	case rule.role == auth.Anyone:
		return nil
	case who.Role == "":
		return refusal.New(refusal.ErrForbidden, "This needs the %s role.", rule.role)
	case !who.Role.Includes(rule.role):
		return refusal.New(refusal.ErrForbidden, "This needs the %s role, and yours is %s.", rule.role, who.Role)
	case who.Reach != nil && !rule.narrowTokens:
		return errNarrowToken
	case action == OperateFlow && on.NoOperators && !who.Role.Includes(auth.Editor):
		return refusal.New(refusal.ErrForbidden, "This flow is not open to operators. An editor can allow that in its settings.")
	case rule.onAnyFlow || who.Role.Includes(Approve.Role()):
		return nil
	}
	reason, err := on.needsAdmin()
	if err != nil || reason == "" {
		return err
	}
	return refusal.New(refusal.ErrForbidden, "Only an admin can %s that %s.", cmp.Or(rule.verb, "do this with a flow"), reason)
}

// Allowed reports whether someone's role lets them take an action at all.
func Allowed(who auth.Actor, action Action) bool { return Authorize(who, action, Any) == nil }

// needsAdmin says what in the resource only an admin may set going, or "".
func (r Resource) needsAdmin() (string, error) {
	secrets := slices.Clone(r.Secrets)
	connections := slices.Clone(r.Connections)
	var addressed []string
	for _, document := range r.Documents {
		if kind := document.AdminKind(); kind != nil {
			return "has a " + kind.Name + " step", nil
		}
		secrets = append(secrets, document.Secrets()...)
		connections = append(connections, document.Connections()...)
		addressed = append(addressed, document.AddressedChannels()...)
	}
	reason, err := firstClosed("uses the secret %s, which is not open to editors", secrets, r.ClosedSecrets)
	if reason == "" && err == nil {
		reason, err = firstClosed("names recipients for the channel %s, which does not list whom steps may send to", addressed, r.ClosedChannels)
	}
	if reason != "" || err != nil {
		return reason, err
	}
	return firstClosed("uses the connection %s, which is not open to editors", connections, r.ClosedConnections)
}

// firstClosed words the first of names that editors may not use, or is "".
func firstClosed(wording string, names []string, listClosed func() ([]string, error)) (string, error) {
	if len(names) == 0 {
		return "", nil
	}
	closed, err := listClosed()
	if err != nil {
		return "", err
	}
	for _, name := range names {
		if slices.Contains(closed, name) {
			return fmt.Sprintf(wording, name), nil
		}
	}
	return "", nil
}
