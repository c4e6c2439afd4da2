package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/remote/sshtest"
)

func TestAConnectionIsSetTestedAndDeleted(t *testing.T) {
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open,sesame" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer shop.Close()
	user := connect(t)
	user.runs("connection", "set", "shop", "kind=http", "base_url="+shop.URL).says("Saved shop")
	user.fails("connection", "test", "shop").says("401", "no sign-in")
	user.fails("connection", "set", "shop", "auth.type=bearer", "auth.token=@-").says("auth.token: what was read is empty")
	user.stdin = "open,sesame\n"
	user.runs("connection", "set", "shop", "auth.type=bearer", "auth.token=@-", "--editors")
	user.runs("connection", "test", "shop").says("200 OK")

	apptest.Publish(t, user.site.App, "orders", "name: Orders\nsteps: [{id: a, http: {connection: shop, url: /a}}]")
	user.runs("connection", "list").says(shop.URL, "true", "orders")
	user.runs("connection", "set", "shop", "--no-editors", "--json").says(`"editors": false`, `"auth.token"`)
	user.fails("connection", "delete", "shop").says("Orders")
	user.runs("connection", "delete", "shop", "--force")
	user.fails("connection", "test", "shop").says("no connection")
}

func TestAHostKeyIsTrustedOnlyByItsFingerprint(t *testing.T) {
	host := sshtest.Start(t, sshtest.Options{})
	at := host.Settings()
	user := connect(t)
	saved := user.runs("connection", "set", "box", "kind=ssh", "host="+at["host"], "port="+at["port"], "user="+at["user"]).says("ssh-ed25519 ")
	lines := strings.Split(strings.TrimSpace(saved.out), "\n")
	host.Authorize(lines[len(lines)-1])
	_, fingerprint, _ := strings.Cut(user.fails("connection", "test", "box").says("--trust SHA256:").err, "--trust ")
	user.fails("connection", "test", "box", "--trust", "SHA256:another").says("nothing was confirmed")
	user.runs("connection", "test", "box", "--trust", fingerprint)
	user.runs("connection", "test", "box")
}
