package web_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/account"
	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/web/webtest"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// furnishedSite has something of each kind that not everyone may act on, and someone of that role signed in.
func furnishedSite(t *testing.T, role auth.Role) (*webtest.Site, *webtest.Client) {
	clock := apptest.NewClock(t, "2027-03-01T08:30:00Z")
	site := webtest.New(t, clock.Use)
	a, ctx, admin := site.App, t.Context(), apptest.Admin
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	must(0, a.Settings.SaveChannel(ctx, admin, settings.ChannelRequest{Name: "ops", Settings: notify.Channel{Kind: "webhook", URL: receiver.URL}}))(t)
	must(0, a.Settings.PutSecret(ctx, admin, "BANK", "closed to editors"))(t)
	must(a.Calendars.SaveCalendar(ctx, admin, "office", calendar.Definition{Dates: []calendar.Entry{{From: "2027-03-15"}}}, ""))(t)

	const (
		daily       = "triggers: [{id: t, calendar: office, rules: [{kind: days, time: '09:00'}]}]\n"
		command     = "name: Job\nsteps: [{id: s, command: {run: 'false'}}]"
		secret      = "name: Job\noperators: true\ninputs: [{name: why}]\nsteps: [{id: s, set: {x: '{{ $.secrets.BANK }}'}, next: RESOLVE_ERROR}]"
		plain       = "name: Job\nsteps: [{id: s, notify: {channel: ops, message: hello}, next: RESOLVE_ERROR}]"
		placeholder = "name: Job\nsteps: [{id: s, placeholder: {was: a Code node}}]"
	)
	publishAndRun := func(slug, document string) {
		apptest.Publish(t, a, slug, document)
		apptest.Await(t, a, must(a.Control.RunNow(ctx, admin, slug, control.RunRequest{}))(t).ID)
	}
	publishAndRun("guarded", daily+secret)
	for _, version := range []string{command, secret, daily + plain} {
		publishAndRun("withdrawn", version)
	}
	apptest.Save(t, a, "imported", placeholder)
	apptest.Save(t, a, "unpublished", command)
	apptest.Save(t, a, "ready", plain)
	clock.Advance(4 * time.Hour)
	apptest.Eventually(t, "both daily times are missed", func() bool {
		runs := must(a.History.ListRuns(ctx, admin, history.RunQuery{}))(t).Runs
		return len(runs) == 6 && runs[0].Status == ledger.Missed
	})

	return site, signedIn(t, site, role)
}

func signedIn(t *testing.T, site *webtest.Site, role auth.Role) *webtest.Client {
	a, ctx, admin := site.App, t.Context(), apptest.Admin
	must(a.Accounts.Invite(ctx, admin, "new@example.com", "viewer"))(t)
	invitation := must(a.Accounts.Invite(ctx, admin, "walker@example.com", string(role)))(t)
	session := must(a.Accounts.JoinAs(ctx, strings.TrimPrefix(invitation.Path, account.JoinPath), auth.Identity{ID: "walker"}))(t)
	site.Token(auth.Viewer)
	return site.Stranger().With("Cookie", "belfry_session="+session)
}

// A walk takes everything that pages offer to one role.
type walk struct {
	t    *testing.T
	role auth.Role
	// furnish makes the site, and makes it again once an action has changed it.
	furnish func(*testing.T, auth.Role) (*webtest.Site, *webtest.Client)
	site    *webtest.Site
	client  *webtest.Client
	// changed is set once an action may have changed the site.
	changed bool
	seen    map[string]bool
	// trails are the ways to what is still to be taken: a page, and then the controls used from there.
	links, actions [][]offer
}

func (w *walk) start() {
	if w.site != nil {
		_ = w.site.App.Close()
	}
	w.site, w.client = w.furnish(w.t, w.role)
	w.changed = false
}

// follow takes a trail's offers as the pages now show them. It returns nil if one is no longer shown.
func (w *walk) follow(trail []offer) *webtest.Response {
	reply := trail[0].take(w.client)
	for i, wanted := range trail[1:] {
		offers := offersIn(reply, trail[i].path)
		at := slices.IndexFunc(offers, func(o offer) bool { return o.kind() == wanted.kind() })
		if at < 0 {
			return nil
		}
		reply = offers[at].take(w.client)
	}
	return reply
}

func (w *walk) visit(trail []offer) {
	last := trail[len(trail)-1]
	reply := w.follow(trail)
	if reply == nil && w.changed {
		w.start()
		reply = w.follow(trail)
	}
	if reply == nil {
		return // it comes only after some other action
	}
	asksFirst := reply.Status == http.StatusConflict && strings.Contains(reply.Body, "Run anyway")
	if reply.Status >= 400 && !asksFirst && (reply.Status != http.StatusUnprocessableEntity || !last.typed) {
		w.t.Errorf("%v is refused: %d %.200s", trail, reply.Status, reply.Body)
		return
	}
	w.changed = w.changed || last.method == http.MethodPost
	if strings.Contains(reply.Body, "<html") && last.method == http.MethodGet {
		trail = []offer{last}
	}
	for _, next := range offersIn(reply, last.path) {
		// What an action brings up is followed as far as its dialog goes.
		if w.seen[next.kind()] || len(trail) > 2 || last.method == http.MethodPost && !strings.Contains(reply.Body, "data-op-form") {
			continue
		}
		w.seen[next.kind()] = true
		longer := append(slices.Clip(trail), next)
		if next.method == http.MethodGet {
			w.links = append(w.links, longer)
		} else {
			w.actions = append(w.actions, longer)
		}
	}
}

// takeAll walks from some pages, and fails unless it comes to each kind of offer in reached.
func (w *walk) takeAll(starts, reached []string) {
	w.seen = map[string]bool{}
	w.start()
	for _, path := range starts {
		w.links = append(w.links, []offer{{method: http.MethodGet, path: path}})
	}
	// Links come first, while nothing has changed.
	for _, queue := range []*[][]offer{&w.links, &w.actions} {
		for i := 0; i < len(*queue); i++ {
			w.visit((*queue)[i])
		}
	}
	taken := map[string]bool{}
	for kind := range w.seen {
		taken[strings.Join(strings.Fields(kind), " ")] = true
	}
	for _, kind := range reached {
		if !taken[kind] {
			w.t.Errorf("the walk never came to %s", kind)
		}
	}
	w.t.Logf("%d links and %d actions", len(w.links), len(w.actions))
}

func TestNoPageOffersARoleWhatItIsThenRefused(t *testing.T) {
	// Each role must come this far, or the walk has stopped seeing what it is for.
	reached := map[auth.Role][]string{
		auth.Viewer:   {"GET /flows/withdrawn/versions node 1", "GET /runs/1", "POST /settings/tokens"},
		auth.Operator: {"POST /flows/guarded/run", "POST /runs/1/rerun", "POST /flows/guarded/edit run"},
		auth.Editor:   {"POST /flows/imported/edit replace set", "POST /runs/1/rerun", "POST /publish", "POST /flows/withdrawn/edit publish"},
		auth.Admin:    {"POST /flows/imported/edit replace command", "POST /runs/2/rerun", "POST /flows/withdrawn/edit activate 1"},
	}
	for _, role := range auth.Roles {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			starts := []string{"/flows", "/flows/imported?node=step:s", "/flows/withdrawn?node=step:s"}
			if role.Includes(auth.Editor) {
				starts = append(starts, "/publish?flow=imported&flow=unpublished&flow=ready")
			}
			w := walk{t: t, role: role, furnish: furnishedSite}
			w.takeAll(starts, reached[role])
		})
	}
}
