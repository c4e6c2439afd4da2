package api

import (
	"context"

	"belfry/internal/auth"
	"belfry/internal/store"
)

// A Secret is all that can be read of one.
type Secret struct {
	Name    string `json:"name"`
	SavedAt Time   `json:"saved_at"`
	SavedBy string `json:"saved_by"`
}

// A SecretList is every secret.
type SecretList struct {
	Secrets []Secret `json:"secrets"`
}

// A SecretRequest is a value that no answer gives back.
type SecretRequest struct {
	Value string `json:"value"`
}

func (s *server) secretRoutes() {
	s.group("Secrets, channels and alerts")
	handle(s, op{id: "listSecrets", route: "GET /secrets", role: auth.Admin, summary: "List secrets, without their values"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[SecretList], error) {
			secrets, err := s.App.Secrets(ctx, who)
			return ok(SecretList{each(secrets, func(row *store.Secret) Secret { return Secret{row.Name, at(row.SavedAt), row.SavedBy} })}, err)
		})
	handle(s, op{id: "saveSecret", route: "PUT /secrets/{name}", role: auth.Admin, summary: "Add or replace a secret"},
		func(ctx context.Context, who auth.Actor, in *struct {
			OneName
			Body SecretRequest
		},
		) (*none, error) {
			return nil, s.App.PutSecret(ctx, who, in.Name, in.Body.Value)
		})
	handle(s, op{
		id: "deleteSecret", route: "DELETE /secrets/{name}", role: auth.Admin, summary: "Delete a secret",
		about: "Steps that still read it fail.",
	}, byName(s.App.DeleteSecret))
	s.channelRoutes()
	s.alertRoutes()
}
