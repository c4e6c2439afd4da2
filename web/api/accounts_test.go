package api_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/account"
	"belfry/internal/auth"
	"belfry/web/api"
)

func TestTokensAreShownOnceAndEnd(t *testing.T) {
	c := newCaller(t)
	c.as(auth.Editor).call("POST /tokens", `{"name": "ci", "role": "admin"}`).Want(http.StatusUnprocessableEntity, `"path":"role"`)
	c.call("POST /tokens", `{"name": "ci", "expires_in": "0s"}`).Want(http.StatusUnprocessableEntity, `"path":"expires_in"`)
	brief := decode[api.Token](t, c.call("POST /tokens", `{"name": "brief", "role": "viewer", "expires_in": "1h"}`))
	lasting := decode[api.Token](t, c.call("POST /tokens", `{"name": "lasting"}`))
	c.call("GET /tokens", "").Want(http.StatusOK, "brief").Lacks(brief.Secret)
	c.with("Authorization", "Bearer "+brief.Secret).call("GET /me", "").Want(http.StatusOK, `"role":"viewer"`)
	c.clock.Advance(2 * time.Hour)
	c.call(fmt.Sprint("DELETE /tokens/", lasting.ID), "").Want(http.StatusNoContent)
	for _, ended := range []api.Token{brief, lasting} {
		c.with("Authorization", "Bearer "+ended.Secret).call("GET /me", "").Want(http.StatusUnauthorized)
	}
}

func TestManagingPeople(t *testing.T) {
	c := newCaller(t)
	unwanted := decode[api.Invitation](t, c.call("POST /invitations", `{"email": "viewer@example.com", "role": "viewer"}`))
	c.call(fmt.Sprint("DELETE /invitations/", unwanted.ID), "").Want(http.StatusNoContent)
	invitation := decode[api.Invitation](t, c.call("POST /invitations", `{"email": "editor@example.com", "role": "editor"}`))
	c.call("GET /invitations", "").Want(http.StatusOK, "editor@").Lacks("viewer@", invitation.Path)
	if _, err := c.site.App.Accounts.Join(t.Context(), strings.TrimPrefix(invitation.Path, account.JoinPath), "", "a long enough password"); err != nil {
		t.Fatal(err)
	}
	user := decode[api.UserList](t, c.call("GET /users", "").Lacks("argon2")).Users[0]
	c.call(fmt.Sprintf("PUT /users/%d/role", user.ID), `{"role": "viewer"}`).Want(http.StatusNoContent)
	c.call("POST /password-resets", `{"email": "editor@example.com"}`).Want(http.StatusOK, `"password":"`)
	c.call(fmt.Sprint("DELETE /users/", user.ID), "").Want(http.StatusNoContent)
	c.call("GET /audit?subject=editor@example.com", "").Want(http.StatusOK, "from editor to viewer", "reset password", "removed user")
}

func TestSettingsAndHealth(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /settings", `{"default_zone": "Mars"}`).Want(http.StatusUnprocessableEntity, `"path":"default_zone"`)
	c.call("PUT /settings", `{"default_zone": "asia/tokyo"}`).Want(http.StatusOK, "Asia/Tokyo")
	c.call("PUT /settings", `{"command_limit": 8}`).Want(http.StatusOK, "Asia/Tokyo", `"command_limit":8`)
	c.call("PUT /settings", `{"heartbeat_url": "nowhere"}`).Want(http.StatusUnprocessableEntity, `"path":"heartbeat_url"`)
	c.call("PUT /settings", `{"heartbeat_url": "`+c.site.URL+`/healthz"}`).Want(http.StatusOK, `"heartbeat_host":"127.0.0.1`).Lacks("healthz")
	c.call("GET /health", "").Want(http.StatusOK, `"turning":true`)
	if replicas := decode[api.ReplicaList](t, c.call("GET /replicas", "")).Replicas; len(replicas) != 1 || replicas[0].Capacity == 0 {
		t.Errorf("got %+v", replicas)
	}
}
