package authoring

import (
	"context"
	"fmt"

	"belfry/internal/app/access"
	"belfry/internal/app/usecase"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/store"
)

// An Unapproved is a live version that an editor published, and whose runs fail because it names
// a secret with a value that editors never had, or a connection with such settings.
type Unapproved struct {
	// Name is that of the secret or the connection.
	Name   string
	Slug   string
	Number int64
	Author string
}

// Unapproved lists the versions that wait for an admin, once for each secret that is kept from them.
func (s *Service) Unapproved(ctx context.Context, who auth.Actor) ([]Unapproved, error) {
	if err := access.Authorize(who, access.Approve, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	secrets, err := r.Secrets()
	if err != nil {
		return nil, err
	}
	withheld := map[string]bool{}
	for _, secret := range secrets {
		withheld[secret.Name] = !secret.ValueOpened
	}
	return unapproved(r, "secret", withheld, flow.Document.Secrets)
}

// UnapprovedForConnections is Unapproved for the connections that are kept from versions.
func (s *Service) UnapprovedForConnections(ctx context.Context, who auth.Actor) ([]Unapproved, error) {
	if err := access.Authorize(who, access.Approve, access.Any); err != nil {
		return nil, err
	}
	r := s.store.Read(ctx)
	connections, err := r.Connections()
	if err != nil {
		return nil, err
	}
	withheld := map[string]bool{}
	for _, row := range connections {
		withheld[row.Name] = !row.Opened
	}
	return unapproved(r, "", withheld, flow.Document.Connections)
}

// unapproved looks among the editors' live versions whose text has that word.
func unapproved(r *store.Reader, word string, withheld map[string]bool, namesIn func(flow.Document) []string) ([]Unapproved, error) {
	rows, err := r.LiveVersionsByEditors(word)
	if err != nil {
		return nil, err
	}
	var found []Unapproved
	for _, row := range rows {
		version, _ := DecodeVersion(row) // one that cannot be read names nothing
		for _, name := range namesIn(version.Flow) {
			if !withheld[name] {
				continue
			}
			owner, err := r.FlowByID(row.FlowID)
			if err != nil {
				return nil, err
			}
			found = append(found, Unapproved{Name: name, Slug: owner.Slug, Number: row.Number, Author: row.Author})
		}
	}
	return found, nil
}

// Approve lets a version that an editor published use the secrets and connections that it names, open to editors or not.
func (s *Service) Approve(ctx context.Context, who auth.Actor, slug string, number int64) error {
	return s.ChangeFlow(ctx, who, access.Approve, slug, func(c *usecase.Change, row *store.Flow) error {
		version, err := numberedVersion(&c.Reader, row, number)
		if err != nil || !version.Row.ByEditor {
			return err
		}
		if err := vouch(c.Tx, who, version.Row); err != nil {
			return err
		}
		return s.Audit(c.Tx, who, "approved version", slug, fmt.Sprintf("v%d", number))
	})
}

// vouch makes an editor's version an admin's, if it is an admin who sets it going.
func vouch(tx *store.Tx, who auth.Actor, version *store.Version) error {
	if !version.ByEditor || !access.Allowed(who, access.Approve) {
		return nil
	}
	version.ByEditor = false
	return tx.ApproveVersion(version.ID)
}
