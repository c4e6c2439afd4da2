package api_test

import (
	"net/http"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/api"
)

func TestVariablesAreSetListedAndMissedByName(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /flows/f", `{name: F, steps: [{id: a, set: {text: "{{ $.vars.SHOP }} {{ $.vars.BIG + 1 }} {{ $.flow.slug }} {{ $.run.id }}"}}]}`).Want(http.StatusOK)
	c.call("POST /flows/f/publish", "").Want(http.StatusUnprocessableEntity, "no variable named SHOP", "steps[0].set.text")
	for body, says := range map[string]string{`{}`: "value", `{"value": null}`: "value", `{"value": "` + strings.Repeat("x", 70_000) + `"}`: "64 KiB"} {
		c.call("PUT /vars/SHOP", body).Want(http.StatusUnprocessableEntity, says)
	}
	c.call("PUT /vars/two%20words", `{"value": 1}`).Want(http.StatusUnprocessableEntity, `"path":"name"`)
	c.call("PUT /vars/SHOP", `{"value": " https://shop.example?a&b\n"}`).Want(http.StatusNoContent)
	c.call("PUT /vars/BIG", `{"value": 12345678901234567890}`).Want(http.StatusNoContent)
	c.call("POST /flows/f/publish", "").Want(http.StatusOK)
	c.as(auth.Viewer).call("GET /vars", "").Want(http.StatusOK, `"value":12345678901234567890`, `"used_by":["f"]`)
	c.call("GET /vars/SHOP", "").Want(http.StatusOK, `"value":"https://shop.example?a&b"`)
	apptest.Await(t, c.site.App, decode[api.Run](t, c.call("POST /flows/f/run", "")).ID)
	c.call("GET /runs/1", "").Want(http.StatusOK, "https://shop.example?a&b 12345678901234567891 f 1")

	c.call("DELETE /vars/SHOP", "").Want(http.StatusNoContent)
	c.call("DELETE /vars/SHOP", "").Want(http.StatusNotFound)
	apptest.Await(t, c.site.App, decode[api.Run](t, c.call("POST /flows/f/run", "")).ID)
	c.call("GET /runs/2", "").Want(http.StatusOK, `"failed"`, "no variable named SHOP")
	c.call("GET /audit", "").Want(http.StatusOK, "saved variable", "deleted variable", "from nothing to 12345678901234567890")
}

func TestStateIsReplacedOnlyAsItWasSeen(t *testing.T) {
	c := newCaller(t)
	c.publish("f", `{name: F, steps: [{id: a, set: {length: "{{ len($.state.access_token) }}"}}, {id: b, remember: {n: "{{ $.state.n + 1 }}", length: "{{ $.steps.a.length }}"}}]}`)
	empty := c.call("GET /flows/f/state", "").Want(http.StatusOK, "{}").Header.Get("ETag")
	for _, body := range []string{`[1]`, `null`, `{"n": `, `{"": 1}`, `{"n ": 1}`, `{"n\u0000": 1}`, `{"n": "` + strings.Repeat("x", 1<<20) + `"}`} {
		c.call("PUT /flows/f/state", body).Want(http.StatusUnprocessableEntity)
	}
	seeded := c.with("If-Match", empty).call("PUT /flows/f/state", `{"n": 12345678901234567890, "access_token": "abc123def456", "price": 19.90}`).
		Want(http.StatusOK, `{"access_token":"***","n":12345678901234567890,"price":19.90}`)
	// What is sent back as it was shown stays as it is.
	c.call("PUT /flows/f/state", `{"n": 12345678901234567890, "access_token": "***"}`).Want(http.StatusOK).Lacks("price")
	c.call("PUT /flows/f/state/access_token", `{"value": "***x"}`).Want(http.StatusUnprocessableEntity, "whole value")
	apptest.Await(t, c.site.App, decode[api.Run](t, c.call("POST /flows/f/run", "")).ID)
	c.as(auth.Viewer).call("GET /flows/f/state", "").Want(http.StatusOK, `"length":12,"n":12345678901234567891`)
	c.with("If-Match", seeded.Header.Get("ETag")).call("PUT /flows/f/state", `{"n": 0}`).Want(http.StatusPreconditionFailed, "Run 1 has set")
	c.call("DELETE /flows/f/state/n", "").Want(http.StatusNoContent)
	c.call("DELETE /flows/f/state/n", "").Want(http.StatusNotFound)
	c.call("GET /flows/absent/state", "").Want(http.StatusNotFound)
	c.call("GET /audit", "").Want(http.StatusOK, "changed state", "n from 12345678901234567891 to nothing").Lacks("abc123def456")
}
