package web_test

import (
	"net/http"
	"slices"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestTheConnectionFormKeepsWhatItDoesNotShow(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin).HTMX()
	shop := []string{"name", "shop", "kind", "http", "auth.type", "basic", "auth.username", "ann"}
	save := func(more ...string) *webtest.Response {
		return admin.Post("/settings/connections", slices.Concat(shop, more)...)
	}
	save("base_url", "shop.test", "auth.password", "sesame").Want(http.StatusUnprocessableEntity, "must start with http")
	save("base_url", "https://shop.test", "auth.password", "sesame")
	save("base_url", "https://shop.test", "auth.password", "other").Want(http.StatusUnprocessableEntity, "already")
	admin.Get("/settings/connections/form?name=shop").Want(http.StatusOK, `value="ann"`, "Unchanged").Lacks("sesame")

	save("existing", "yes", "base_url", "https://shop.test/v2", "auth.password", "", "editors", "on", "editors_before", "on")
	save("existing", "yes", "base_url", "https://other.test", "auth.password", "").Want(http.StatusUnprocessableEntity, "is for https://shop.test")
	stored, err := site.App.Settings.Connection(t.Context(), apptest.Admin, "shop")
	if err != nil || stored.Editors || stored.Summary != "https://shop.test/v2" || !slices.Equal(stored.Withheld, []string{"auth.password"}) {
		t.Fatalf("got %+v, %v", stored, err)
	}

	apptest.Publish(t, site.App, "f", "name: Orders\nsteps: [{id: a, http: {connection: shop, url: /a}}]")
	admin.Get("/settings/connections").Want(http.StatusOK, `href="/flows/f"`, "force=true").Lacks("sesame")
	admin.Post("/settings/connections/delete?name=shop").Want(http.StatusConflict, "Orders")
	admin.Post("/settings/connections/delete?name=shop&force=true")
	save("existing", "yes", "base_url", "https://shop.test").Want(http.StatusNotFound)
}

func TestAnEditorIsOfferedOnlyOpenConnections(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin)
	admin.Post("/settings/connections", "name", "bank", "kind", "http", "base_url", "https://bank.test")
	admin.Post("/settings/connections", "name", "shop", "kind", "http", "base_url", "https://shop.test", "editors", "on")
	apptest.Save(t, site.App, "f", "name: F\nsteps: [{id: a, http: {url: 'https://a.test'}}]")
	admin.Get("/flows/f?node=step:a").Want(http.StatusOK, `value="bank"`, `value="shop"`)
	site.As(auth.Editor).Get("/flows/f?node=step:a").Want(http.StatusOK, `value="shop"`).Lacks("bank", "shop.test")
}
