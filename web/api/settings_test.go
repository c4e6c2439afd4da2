package api_test

import (
	"net/http"
	"testing"
)

func TestRefusedSettingsStoreNothing(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /settings", `{"default_zone": "Asia/Tokyo", "command_limit": 0}`).Want(http.StatusUnprocessableEntity, `"path":"command_limit"`)
	c.call("PUT /settings", `{"default_zone": "Asia/Tokyo", "command_limit": 777, "heartbeat_url": "nowhere"}`).
		Want(http.StatusUnprocessableEntity, `"path":"heartbeat_url"`)
	c.call("GET /settings", "").Want(http.StatusOK, `"default_zone":""`).Lacks("777")
	c.call("GET /audit", "").Want(http.StatusOK).Lacks("changed")
}
