package api_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"belfry/internal/apptest"
	"belfry/web/api"
)

func TestSecretsAreWriteOnly(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /secrets/KEY", `{"valu": "open sesame"}`).Want(http.StatusUnprocessableEntity, "valu").Lacks("sesame")
	c.call("PUT /secrets/KEY", `{"value": "open sesame"}`).Want(http.StatusNoContent)
	c.call("GET /secrets", "").Want(http.StatusOK, "KEY").Lacks("sesame")
	c.publish("reader", `{"name": "Reader", "steps": [{"id": "read", "set": {"key": "{{ $.secrets.KEY }}"}}]}`)
	run := decode[api.Run](t, c.call("POST /flows/reader/run", ""))
	apptest.Await(t, c.site.App, run.ID)
	c.call("GET /runs/1", "").Want(http.StatusOK, "succeeded").Lacks("sesame", "sealed")
	c.call("DELETE /secrets/KEY", "").Want(http.StatusNoContent)
	c.call("DELETE /secrets/KEY", "").Want(http.StatusNotFound)
}

func TestChannelsAndDefaultAlerts(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/private-path" {
			w.WriteHeader(http.StatusGone)
		}
	}))
	defer receiver.Close()
	c := newCaller(t)
	c.call("PUT /channels/ops", `{"kind": "pigeon"}`).Want(http.StatusUnprocessableEntity, `"path":"kind"`)
	c.call("PUT /channels/ops", `{"kind": "webhook", "url": "`+receiver.URL+`/old"}`).Want(http.StatusNoContent)
	c.call("POST /channels/ops/test", "").Want(http.StatusBadGateway, "410")
	c.call("PUT /channels/ops", `{"kind": "webhook", "url": "`+receiver.URL+`/private-path"}`).Want(http.StatusNoContent)
	c.call("POST /channels/ops/test", "").Want(http.StatusNoContent)
	c.call("GET /channels", "").Want(http.StatusOK, `"default":true`).Lacks("private-path")
	c.call("PUT /default-alerts", `{"channel": "absent", "alerts": []}`).Want(http.StatusUnprocessableEntity, `"path":"channel"`)
	c.call("PUT /default-alerts", `{"channel": "ops", "alerts": [{"when": "failed", "after": "1"}]}`).Want(http.StatusOK, `"after":"1"`)
	c.publish("failing", "name: Failing\ntriggers: [{id: t, rules: [{kind: once, in: 0m}]}]\nsteps: [{id: s, set: {}, next: [RESOLVE_ERROR]}]")
	apptest.Eventually(t, "the failure is an incident", func() bool {
		return len(decode[api.IncidentList](t, c.call("GET /incidents", "")).Incidents) == 1
	})
	c.call("DELETE /channels/ops", "").Want(http.StatusNoContent)
}

func TestASecretIsOpenedAndClosedWithoutItsValue(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /secrets/KEY", `{"editors": true}`).Want(http.StatusUnprocessableEntity, "give a value")
	c.call("PUT /secrets/KEY", `{"value": "first"}`).Want(http.StatusNoContent)
	c.call("GET /secrets", "").Want(http.StatusOK, `"editors":false`)
	c.call("PUT /secrets/KEY", `{}`).Want(http.StatusUnprocessableEntity, "give a value")
	c.call("PUT /secrets/KEY", `{"editors": true}`).Want(http.StatusNoContent)
	c.call("PUT /secrets/KEY", `{"value": "second"}`).Want(http.StatusNoContent)
	c.call("GET /secrets", "").Want(http.StatusOK, `"editors":true`)
	c.call("PUT /secrets/KEY", `{"editors": false}`).Want(http.StatusNoContent)
	c.call("GET /secrets", "").Want(http.StatusOK, `"editors":false`)
	c.call("GET /audit", "").Want(http.StatusOK, "opened secret", "closed secret")
}
