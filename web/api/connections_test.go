package api_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
)

// newShop serves an API that takes one token, and echoes whichever it is sent.
func newShop(t *testing.T, token string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+token {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"path": %q, "heard": %q}`, r.URL.Path, r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func bearerAt(base, token string) string {
	return fmt.Sprintf(`{"kind": "http", "base_url": %q, "auth": {"type": "bearer", "token": %q}}`, base, token)
}

func TestAConnectionGivesNoCredentialBack(t *testing.T) {
	shop := newShop(t, "open-sesame")
	c := newCaller(t)
	c.call("PUT /connections/shop", bearerAt(shop, "wrong-sesame")).Want(http.StatusOK, `"credentials":["auth.token"]`, `"editors":false`).Lacks("sesame")
	c.call("POST /connections/shop/test", "").Want(http.StatusBadGateway, "401", "does not take the credentials").Lacks("sesame")
	c.call("PUT /connections/shop", bearerAt(shop, " Bearer open-sesame\r\n")).Want(http.StatusOK)
	c.call("POST /connections/shop/test", "").Want(http.StatusOK, "200 OK").Lacks("sesame")
	c.call("GET /connections", "").Want(http.StatusOK, `"auth":{"type":"bearer"}`).Lacks("sesame")
	c.call("GET /audit", "").Want(http.StatusOK, "saved connection", "changed auth.token").Lacks("sesame")
	c.call("DELETE /connections/shop", "").Want(http.StatusNoContent)
	for _, route := range []string{"GET /connections/shop", "DELETE /connections/shop", "POST /connections/shop/test"} {
		c.call(route, "").Want(http.StatusNotFound)
	}
}

func TestAnEditKeepsCredentialsUnlessItPointsElsewhere(t *testing.T) {
	shop := newShop(t, "open-sesame")
	elsewhere := newShop(t, "another")
	c := newCaller(t)
	saved := c.call("PUT /connections/shop", bearerAt(shop, "open-sesame")).Want(http.StatusOK)
	for _, edit := range []string{saved.Body, bearerAt(shop+"/v2", ""), `{"editors": true}`, `{"base_url": "` + shop + `/v3"}`} {
		c.call("PUT /connections/shop", edit).Want(http.StatusOK)
		c.call("POST /connections/shop/test", "").Want(http.StatusOK)
	}
	c.call("PUT /connections/shop", bearerAt(elsewhere, "")).Want(http.StatusUnprocessableEntity, `"path":"auth.token"`, shop)
	c.call("PUT /connections/shop", `{"base_url": "`+elsewhere+`"}`).Want(http.StatusUnprocessableEntity, `"path":"auth.token"`)
	c.call("GET /connections/shop", "").Want(http.StatusOK, shop+"/v3", `"editors":true`)
	c.call("PUT /connections/shop", `{"auth": null, "base_url": "`+elsewhere+`"}`).Want(http.StatusOK, `"credentials":[]`)
}

func TestAKeyThatIsTheUserNameIsNotShownOnceThereIsAPassword(t *testing.T) {
	c := newCaller(t)
	const basic = `{"kind": "http", "base_url": "https://shop.test", "auth": {"type": "basic", %s}}`
	c.call("PUT /connections/shop", fmt.Sprintf(basic, `"username": "key-sesame"`)).Want(http.StatusOK).Lacks("sesame")
	for _, edit := range []string{`{"auth": {"password": "longer"}}`, fmt.Sprintf(basic, `"username": "", "password": "longer"`)} {
		c.call("PUT /connections/shop", edit).Want(http.StatusUnprocessableEntity, `"path":"auth.username"`).Lacks("sesame")
	}
	c.call("PUT /connections/shop", `{"auth": {"password": "x"}}`).Want(http.StatusOK).Lacks("sesame")
	c.call("PUT /connections/shop", `{"auth": {"username": "ann", "password": "longer"}}`).Want(http.StatusOK, `"username":"ann"`)
}

func TestABadConnectionIsRefusedAtItsField(t *testing.T) {
	c := newCaller(t)
	const start = `{"kind": "http", "base_url": "https://shop.test"`
	for body, path := range map[string]string{
		`{}`:                 "kind",
		`{"kind": "pigeon"}`: "kind",
		`{"kind": "http"}`:   "base_url",
		`{"kind": "http", "base_url": "https://me:sesame@shop.test"}`:              "base_url",
		start + `, "editors": "yes"}`:                                              "editors",
		start + `, "tokn": "sesame"}`:                                              "tokn",
		start + `, "auth": {"token": "sesame"}}`:                                   "auth.token",
		start + `, "auth": {"type": "digest"}}`:                                    "auth.type",
		start + `, "auth": {"type": "bearer", "token": "a\nsesame"}}`:              "auth.token",
		start + `, "auth": {"type": "oauth2", "scopes": [1]}}`:                     "auth.scopes",
		start + `, "auth": {"type": "header", "name": "Host", "value": "sesame"}}`: "auth.name",
		start + `, "ca": "sesame"}`:                                                "ca",
		start + `, "client_key": "sesame"}`:                                        "client_key",
	} {
		c.call("PUT /connections/shop", body).Want(http.StatusUnprocessableEntity, `"path":"`+path+`"`).Lacks("sesame")
	}
	for _, body := range []string{"", "null", `["sesame"]`, `{"kind": sesame`} {
		c.call("PUT /connections/shop", body).Want(http.StatusUnprocessableEntity).Lacks("sesame")
	}
	c.call("PUT /connections/a%20b", start+"}").Want(http.StatusUnprocessableEntity, `"path":"name"`)
	c.call("GET /connections", "").Want(http.StatusOK, `"connections":[]`)
}
