package web_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/store/storetest"
	"belfry/static"
	"belfry/web/webtest"
)

func TestUnreadableInputIsRefusedByName(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin)
	const form = "application/x-www-form-urlencoded"
	admin.Post("/pause", "note", "a\x00b").Want(400, `"note"`)
	admin.Get("/settings/audit?actor=%ff").Want(400, `"actor"`)
	admin.Get("/join/%00").Want(400, "address")
	admin.Do("POST", "/pause", form, strings.NewReader("note=%zz")).Want(400, "%zz")
	admin.Do("POST", "/pause", "multipart/form-data; boundary=x", strings.NewReader("--x\r\nbroken")).Want(400)

	body := func(size int) string { return "email=" + strings.Repeat("a", size-len("email=")) }
	site.Stranger().Do("POST", "/sign-in", form, strings.NewReader(body(64<<10))).Want(422)
	site.Stranger().Do("POST", "/sign-in", form, strings.NewReader(body(64<<10+1))).Want(413, "64 KiB")
	unsized := io.MultiReader(strings.NewReader(body(64<<10 + 1)))
	site.Stranger().Do("POST", "/sign-in", form, unsized).Want(413, "64 KiB")
}

func TestOnlyAssetsOfThisVersionAreCached(t *testing.T) {
	stranger := webtest.New(t).Stranger()
	for path, want := range map[string]string{
		static.URL("app.css"):   "public, max-age=31536000, immutable",
		"/static/older/app.css": "no-store",
		"/sign-in":              "no-store",
	} {
		header := stranger.Get(path).Want(200).Header
		if got := header.Get("Cache-Control"); got != want {
			t.Errorf("%s: Cache-Control is %q", path, got)
		}
		if !strings.HasPrefix(header.Get("Content-Security-Policy"), "default-src 'self';") {
			t.Errorf("%s has no strict CSP", path)
		}
	}
	stranger.Get(static.URL("..%2Fstatic.go")).Want(404)
}

func TestTheEditorsFirstLoadIsUnder150KB(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "yearly", yearlyFlow)
	const page = "/flows/yearly"
	editor := site.As(auth.Editor)
	paths := map[string]bool{page: true}
	for _, asset := range regexp.MustCompile(`/static/[\w/.]+`).FindAllString(editor.Get(page).Want(200).Body, -1) {
		paths[asset] = true
	}
	if !paths[static.URL("inter.woff2")] || !paths[static.URL("app.js")] {
		t.Fatalf("the font or the script is not among %v", paths)
	}
	total := 0
	for path := range paths {
		total += len(editor.With("Accept-Encoding", "gzip").Get(path).Want(200).Body)
	}
	t.Logf("%d bytes in %d requests", total, len(paths))
	if total >= 150_000 {
		t.Errorf("the first load is %d bytes", total)
	}
}

func TestAGlobalPauseIsOnEveryPageAndEndsInTheViewersZone(t *testing.T) {
	site := webtest.New(t, apptest.NewClock(t, "2027-03-09T12:00:00Z").Use)
	editor := site.As(auth.Editor).HTMX().With("Cookie", "belfry_browser_zone=Asia%2FKolkata")
	editor.Post("/pause", "note", "Freeze", "until", "soon").Want(422, `value="Freeze"`, "pause-until-error")
	editor.Post("/pause", "note", "<b>Freeze</b>", "until", "2027-03-10T09:00").Want(204)

	site.As(auth.Viewer).Get("/settings").Want(200, "until Wed 10 Mar, 03:30", "<b>Freeze</b>").Lacks("<b>", "/resume")
	editor.Get("/banners").Want(200, "until Wed 10 Mar, 09:00", "/resume")
	editor.Post("/resume").Want(204)
	editor.Get("/banners").Want(200).Lacks("paused")
}

func TestDatabaseTroubleIsToldUntilItEnds(t *testing.T) {
	postgres := storetest.StartPostgres(t)
	site := webtest.New(t, func(c *app.Config) { c.DatabaseURL = postgres.NewDatabase(t) })
	stranger, viewer := site.Stranger(), site.As(auth.Viewer).HTMX()
	healthIs := func(status int) func() bool {
		return func() bool { return stranger.Get("/healthz").Status == status }
	}
	if err := postgres.Stop(); err != nil {
		t.Fatal(err)
	}
	apptest.Eventually(t, "the trouble shows", healthIs(http.StatusServiceUnavailable))
	stranger.Get("/healthz").Want(503, "the engine cannot").Lacks("127.0.0.1")
	viewer.Get("/banners").Want(503, "Belfry cannot", "database")
	if err := postgres.Start(); err != nil {
		t.Fatal(err)
	}
	apptest.Eventually(t, "the trouble ends", healthIs(http.StatusOK))
	viewer.Get("/banners").Want(200).Lacks("cannot")
}

func TestReplicasThatFireNothingSaySo(t *testing.T) {
	database := storetest.PostgresURL(t)
	as := func(role app.ServerRole) func(*app.Config) {
		return func(c *app.Config) { c.DatabaseURL, c.Role, c.Name = database, role, "the-"+string(role) }
	}
	viewer := webtest.New(t, as(app.RoleWeb)).As(auth.Viewer)
	viewer.Get("/settings/replicas").Want(200, "the-web", "Nothing is firing")
	apptest.New(t, as(app.RoleWorker))
	viewer.Get("/settings/replicas").Want(200, "the-web", "the-worker").Lacks("Nothing is firing")
}

func TestTheDefaultZoneIsSpelledProperly(t *testing.T) {
	admin := webtest.New(t).As(auth.Admin)
	admin.Post("/settings/default-zone", "zone", "Mars/Olympus").Want(422, `value="Mars/Olympus"`, "default-zone-error")
	admin.Post("/settings/default-zone", "zone", " america/new york ").Want(303)
	admin.Get("/settings").Want(200, `value="America/New_York"`)
}
