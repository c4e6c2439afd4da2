package api

import (
	"context"

	"belfry/internal/app/access"
	"belfry/internal/app/settings"
	"belfry/internal/auth"
)

// A Secret is all that can be read of one.
type Secret struct {
	Name         string   `json:"name"`
	SavedAt      Time     `json:"saved_at"`
	SavedBy      string   `json:"saved_by"`
	Editors      bool     `json:"editors" doc:"Whether editors may use it in flows."`
	WithheldFrom []string `json:"withheld_from,omitempty" doc:"Flows whose live version is an editor's, and fails until an admin activates or publishes it."`
}

// A SecretList is every secret.
type SecretList struct {
	Secrets []Secret `json:"secrets"`
}

// A SecretRequest sets a value that no answer gives back, or who may use it.
type SecretRequest struct {
	Value   *string `json:"value,omitempty" doc:"Leave it out to change only editors."`
	Editors *bool   `json:"editors,omitempty" doc:"Lets editors use it, and so read it. Left out, it stays as it is, and is false for a new secret."`
}

func (s *server) secretRoutes() {
	s.group("Secrets, channels and alerts")
	handle(s, op{id: "listSecrets", route: "GET /secrets", action: access.ManageSecrets, summary: "List secrets, without their values"}, s.listSecrets)
	handle(s, op{id: "saveSecret", route: "PUT /secrets/{name}", action: access.ManageSecrets, summary: "Add or replace a secret"},
		func(ctx context.Context, who auth.Actor, in *struct {
			OneName
			Body SecretRequest
		},
		) (*none, error) {
			return nil, s.App.Settings.SaveSecret(ctx, who, settings.SecretChange{Name: in.Name, Value: in.Body.Value, Editors: in.Body.Editors})
		})
	handle(s, op{
		id: "deleteSecret", route: "DELETE /secrets/{name}", action: access.ManageSecrets, summary: "Delete a secret",
		about: "Steps that still read it fail.",
	}, byName(s.App.Settings.DeleteSecret))
	s.channelRoutes()
	s.alertRoutes()
}

func (s *server) listSecrets(ctx context.Context, who auth.Actor, _ *none) (*reply[SecretList], error) {
	unapproved, err := s.App.Flows.Unapproved(ctx, who)
	if err != nil {
		return nil, err
	}
	withheld := map[string][]string{}
	for _, version := range unapproved {
		withheld[version.Name] = append(withheld[version.Name], version.Slug)
	}
	secrets, err := s.App.Settings.Secrets(ctx, who)
	return ok(SecretList{each(secrets, func(row *settings.Secret) Secret {
		return Secret{Name: row.Name, SavedAt: at(row.SavedAt), SavedBy: row.SavedBy, Editors: row.Editors, WithheldFrom: withheld[row.Name]}
	})}, err)
}
