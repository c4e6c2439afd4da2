package web_test

import (
	"net/http"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

const pastedCommand = `curl 'https://api.shop.example/v1/orders?api_key=k3y-sesame-1' -H 'Authorization: Bearer t0ken-sesame' ` +
	`-b 'id=sesame-9; back=https://shop.example/a.json' -H 'Content-Type: application/json' -H 'Content-Length: 30' -d '{"id": 12345678901234567890}'`

func openRequest(t *testing.T, site *webtest.Site, role auth.Role) *editorTab {
	apptest.Save(t, site.App, "f", "name: F\nsteps: [{id: a, http: {url: 'https://old.example', paginate: {items: $.page.body}}}]")
	return openEditor(site, role, "?node=step:a")
}

func (e *editorTab) paste(command string, more ...string) *webtest.Response {
	return e.post(append([]string{"op", "curl", "op.node", "step:a", "op.command", command}, more...)...)
}

func draftHas(t *testing.T, site *webtest.Site, texts ...string) {
	t.Helper()
	draft := string(storedFlow(t, site).Draft.JSON())
	for _, text := range texts {
		unwanted, negated := strings.CutPrefix(text, "not ")
		if strings.Contains(draft, unwanted) == negated {
			t.Errorf("want %s in %s", text, draft)
		}
	}
}

func TestAPastedTokenGoesWhereTheAdminChooses(t *testing.T) {
	site := webtest.New(t)
	tab := openRequest(t, site, auth.Admin)
	tab.paste(pastedCommand).Want(http.StatusOK, `value="new" checked`, `value="shop"`).Lacks(`value="nowhere"`)
	tab.paste(pastedCommand, "op.place", "new", "op.name", "a b").Want(http.StatusUnprocessableEntity, "use up to 64")
	draftHas(t, site, "old.example")

	tab.paste(pastedCommand, "op.place", "new", "op.name", "shop").Want(http.StatusOK).Lacks("sesame")
	draftHas(t, site, `"connection":"shop"`, `"method":"POST"`, `"/v1/orders?api_key={{ $.secrets.SHOP_API_KEY }}"`, `"Cookie":"{{ $.secrets.SHOP_COOKIE }}"`,
		`"json":{"id":12345678901234567890}`, `"paginate"`, "not sesame", "not Authorization", "not Content-")
	if problems := site.App.Flows.Validate(t.Context(), storedFlow(t, site).Draft); problems != nil {
		t.Error(problems)
	}

	tab.paste(pastedCommand).Want(http.StatusOK, `value="connection:shop" checked`, `value="shop-2"`)
	tab.paste(pastedCommand, "op.place", "secrets").Want(http.StatusOK)
	draftHas(t, site, `"Bearer {{ $.secrets.SHOP_TOKEN }}"`, "SHOP_API_KEY }}", "not connection", "not sesame")
	tab.paste(pastedCommand, "op.place", "draft").Want(http.StatusOK)
	draftHas(t, site, "Bearer t0ken-sesame")
}

func TestAnEditorsPastedTokenIsLeftOut(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin)
	admin.Post("/settings/secrets", "name", "SHOP_TOKEN", "value", "another", "editors", "on")
	admin.Post("/settings/connections", "name", "closed", "kind", "http", "base_url", "https://api.shop.example")
	tab := openRequest(t, site, auth.Editor)
	tab.paste(pastedCommand).Want(http.StatusOK, `value="nowhere" checked`).Lacks(`value="new"`, `value="secrets"`, "connection:closed")
	for _, place := range []string{"new", "secrets", "connection:closed"} {
		tab.paste(pastedCommand, "op.place", place, "op.name", "mine").Want(http.StatusUnprocessableEntity)
	}
	tab.paste(pastedCommand, "op.place", "nowhere").Want(http.StatusOK, "no secret named SHOP_TOKEN_2")
	draftHas(t, site, "not sesame")

	admin.Post("/settings/connections", "name", "open", "kind", "http", "base_url", "https://API.shop.example:443/v1/", "editors", "on")
	tab.paste(pastedCommand, "op.place", "connection:open").Want(http.StatusOK)
	draftHas(t, site, `"connection":"open"`, `"url":"/orders?api_key=`, "not sesame")
}

func TestACommandWithoutCredentialsFillsTheFormAtOnce(t *testing.T) {
	site := webtest.New(t)
	tab := openRequest(t, site, auth.Editor)
	tab.paste("curl -H 'A: b").Want(http.StatusUnprocessableEntity, "quotation mark is not closed")
	tab.paste(`curl "$HOST/a" -u "ann:$PASS" -d $'a={{b}}\r\n'`).Want(http.StatusOK)
	draftHas(t, site, `"url":"{{ $.vars.HOST }}/a"`, `Basic {{ toBase64(\"ann:\" + $.secrets.PASS) }}`, `"body":"a={{ \"{{\" }}b}}{{ \"\\r\" }}\n"`)
}
