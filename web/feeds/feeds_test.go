package feeds_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	ics "github.com/arran4/golang-ical"

	"belfry/internal/app"
	"belfry/internal/app/account"
	"belfry/internal/app/history"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/site"
	"belfry/web/webtest"
)

type rig struct {
	*webtest.Site
	t     *testing.T
	clock *apptest.Clock
	admin *webtest.Client
}

func newRig(t *testing.T) rig {
	clock := apptest.NewClock(t, "2027-03-10T12:00:00Z")
	served := webtest.New(t, clock.Use)
	return rig{Site: served, t: t, clock: clock, admin: served.As(auth.Admin)}
}

func (r rig) publish(slug, head, trigger string) {
	apptest.Publish(r.t, r.App, slug, head+"\ntriggers: [{id: t, "+trigger+"}]\nsteps: [{id: a, set: {done: 'yes'}}]")
}

func post(c *webtest.Client, path, body string) *webtest.Response {
	return c.Do(http.MethodPost, "/api/v1"+path, "application/json", strings.NewReader(body))
}

func decode[T any](t *testing.T, got *webtest.Response) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(got.Want(200).Body), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

type made struct {
	ID         int64
	URL, Token string
}

func (r rig) feed(body string) string { return decode[made](r.t, post(r.admin, "/feeds", body)).URL }

type event struct{ uid, start, title, description string }

// events reads a feed as a stranger, and holds its lines to RFC 5545.
func (r rig) events(address string) []event {
	r.t.Helper()
	body := r.Stranger().Get(address).Want(200).Body
	for line := range strings.SplitSeq(body, "\r\n") {
		if len(line) > 75 || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
			r.t.Fatalf("the line %q is not valid", line)
		}
	}
	calendar, err := ics.ParseCalendar(strings.NewReader(body))
	if err != nil || len(calendar.Components) == 0 {
		r.t.Fatalf("%v in\n%s", err, body)
	}
	var events []event
	seen := map[string]bool{}
	for _, e := range calendar.Events() {
		if seen[e.Id()] {
			r.t.Fatalf("two events are %s", e.Id())
		}
		seen[e.Id()] = true
		value := func(name ics.ComponentProperty) string { return e.GetProperty(name).Value }
		events = append(events, event{e.Id(), value(ics.ComponentPropertyDtStart), value(ics.ComponentPropertySummary), value(ics.ComponentPropertyDescription)})
	}
	return events
}

func starts(events []event) (all []string) {
	for _, e := range events {
		all = append(all, e.start)
	}
	return all
}

const daily = `rules: [{kind: days, time: "09:00"}]`

func TestAFeedHasThePreviewsTimes(t *testing.T) {
	r := newRig(t)
	for i, trigger := range []string{
		`"timezone": "America/New_York", "rules": [{"kind": "days", "time": "02:30"}], "skip_dates": ["2027-03-12"]`,
		`"timezone": "Europe/London", "rules": [{"kind": "months", "days": [25], "time": "09:00"}], "calendar": "gb", "non_business_day": "previous"`,
		`"timezone": "Pacific/Auckland", "rules": [{"kind": "interval", "period": "7h"}], "max_runs": 9`,
	} {
		slug := fmt.Sprint("f", i)
		r.publish(slug, "name: F", trigger)
		preview := decode[struct{ Next []struct{ At time.Time } }](t, post(r.admin, "/preview", `{"count": 1000, "trigger": {`+trigger+`}}`))
		var want []string
		for _, next := range preview.Next {
			if next.At.Before(r.clock.Now().AddDate(0, 0, 366)) {
				want = append(want, next.At.UTC().Format("20060102T150405Z"))
			}
		}
		if got := starts(r.events(r.feed(`{"flow": "` + slug + `"}`))); len(want) < 9 || !slices.Equal(got, want) {
			t.Errorf("%s: the feed has %v, and the preview %v", trigger, got, want)
		}
	}
}

func TestFrequentRulesAreOneEventADayThatKeepsItsUID(t *testing.T) {
	r := newRig(t)
	r.publish("sync", "name: Sync", `timezone: America/New_York, rules: [{kind: cron, expr: "*/5 * * * *"}]`)
	address := r.feed("{}")
	before := r.events(address)
	for day, want := range map[int]string{0: "Sync: 203 runs, 07:05 to 23:55", 1: "Sync: 288 runs, 00:00 to 23:55", 4: "Sync: 276 runs, 00:00 to 23:55"} {
		if got := before[day]; got.title != want || got.start != fmt.Sprint(20270310+day) {
			t.Errorf("day %d is %v", day, got)
		}
	}
	r.clock.Advance(16*time.Hour + 50*time.Minute)
	r.publish("sync", "name: Renamed", `timezone: America/New_York, rules: [{kind: cron, expr: "*/5 * * * *"}]`)
	if after := r.events(address); after[0].uid != before[0].uid || after[1].uid != before[1].uid || after[0].title != "Renamed: 1 run, at 23:55" {
		t.Errorf("%v became %v", before[:2], after[:2])
	}
}

func TestAFrequentRuleEndsAtItsLimit(t *testing.T) {
	r := newRig(t)
	r.publish("sync", "name: Sync", `rules: [{kind: seconds, every: 1}], max_runs: 130000`)
	events := r.events(r.feed("{}"))
	// The first two days have 43,199 and 86,400 runs.
	if len(events) != 3 || events[2].title != "Sync: 401 runs, 00:00 to 00:06:40" {
		t.Errorf("got %v", events)
	}
}

func TestAFeedLeavesOutPausesDraftsAndOtherTags(t *testing.T) {
	r := newRig(t)
	r.publish("pay", "name: Pay\ntags: [Finance]", daily+", max_runs: 2")
	r.publish("other", "name: Other", daily)
	apptest.Save(t, r.App, "draft", "name: Draft\ntags: [finance]\ntriggers: [{id: t, "+daily+"}]")
	address := r.feed(`{"tag": " FINANCE "}`)
	want := func(times ...string) {
		t.Helper()
		if got := starts(r.events(address)); !slices.Equal(got, times) {
			t.Errorf("got %v, want %v", got, times)
		}
	}
	want("20270311T090000Z", "20270312T090000Z")
	post(r.admin, "/flows/pay/pause", `{"until": "2027-03-20T09:00:00Z"}`)
	want("20270320T090000Z", "20270321T090000Z")
	post(r.admin, "/pause", `{}`)
	want()
	post(r.admin, "/resume", `{}`)
	want("20270320T090000Z", "20270321T090000Z")
	address = r.feed(`{"flow": "pay"}`)
	r.admin.Do(http.MethodDelete, "/api/v1/flows/pay", "", nil).Want(204)
	want()
}

func TestNamesStayText(t *testing.T) {
	r := newRig(t)
	name := `a,b;c\n` + strings.Repeat("給与🔔", 20)
	quoted, _ := json.Marshal(name + "\r\nEND:VEVENT\x07")
	r.publish("odd", "description: hunter2\nname: "+string(quoted), daily+", max_runs: 1, input: {value: hunter2}")
	address := r.feed("{}")
	if got := r.events(address); len(got) != 1 || got[0].title != name+" END:VEVENT" {
		t.Errorf("got %q", got)
	}
	r.Stranger().Get(address).Want(200, `SUMMARY:a\,b\;c\\n`).Lacks("hunter2")
}

func TestALargeFeedIsWholeUpToWhereItSaysThatItEnds(t *testing.T) {
	r := newRig(t)
	for i := range 8 {
		r.publish(fmt.Sprint("f", i), "name: F", daily)
	}
	events := r.events(r.feed("{}"))
	last := events[len(events)-1]
	cut := r.clock.Now().AddDate(0, 0, 1+history.AgendaItems/8).Format("20060102")
	if len(events) != history.AgendaItems+1 || last.start != cut || !strings.Contains(last.title, "not shown") || !slices.IsSorted(starts(events[:history.AgendaItems])) {
		t.Errorf("%d events end with %v", len(events), last)
	}
}

func TestBadScopesAreRefusedAndNeverMeanEverything(t *testing.T) {
	r := newRig(t)
	r.publish("pay", "name: Pay\ntags: [finance]", daily)
	for _, body := range []string{`{"flow": ""}`, `{"flow": " "}`, `{"tag": " "}`, `{"flow": "no"}`, `{"tag": "no"}`, `{"flow": "pay", "tag": "finance"}`} {
		post(r.admin, "/feeds", body).Want(422)
	}
	r.admin.HTMX().Post("/settings/feeds", "shows", "tag", "flow", "pay").Want(422, "name a tag")
	r.admin.Get("/api/v1/feeds").Want(200, `"feeds":[]`)
}

func TestAFeedEndsWhenRevokedOrWithItsMaker(t *testing.T) {
	clock := apptest.NewClock(t, "2027-03-10T12:00:00Z")
	apptest.Each(t, func(t *testing.T, a *app.App) {
		served := webtest.Serve(t, a, site.Config{})
		admin := served.As(auth.Admin)
		withToken := func(maker *webtest.Client, body string) (made, *webtest.Client) {
			token := decode[made](t, post(maker, "/tokens", body))
			return token, served.Stranger().With("Authorization", "Bearer "+token.Token)
		}
		ends := func(maker *webtest.Client, end func(feed made)) {
			t.Helper()
			feed := decode[made](t, post(maker, "/feeds", "{}"))
			served.Stranger().Get(feed.URL).Want(200, "BEGIN:VCALENDAR")
			end(feed)
			served.Stranger().Get(feed.URL).Want(404, "revoked")
		}
		remove := func(c *webtest.Client, kind string, id int64) *webtest.Response {
			return c.Do(http.MethodDelete, fmt.Sprintf("/api/v1/%s/%d", kind, id), "", nil)
		}

		parent, viewer := withToken(admin, `{"name": "parent", "role": "viewer"}`)
		ends(viewer, func(feed made) {
			other := served.As(auth.Editor)
			other.Get("/api/v1/feeds").Want(200, `"feeds":[]`)
			remove(other, "feeds", feed.ID).Want(404)
			remove(viewer, "feeds", feed.ID).Want(204)
		})
		_, child := withToken(viewer, `{"name": "child"}`)
		ends(child, func(made) { remove(admin, "tokens", parent.ID).Want(204) })
		_, brief := withToken(admin, `{"name": "brief", "expires_in": "1h"}`)
		ends(brief, func(made) { clock.Advance(time.Hour) })

		invitation, err := a.Accounts.Invite(t.Context(), apptest.Admin, "viewer@example.com", "viewer")
		if err != nil {
			t.Fatal(err)
		}
		person := served.Stranger()
		person.Post(invitation.Path, "password", "a long password").Want(303)
		users := decode[struct{ Users []made }](t, admin.Get("/api/v1/users"))
		ends(person, func(made) { remove(admin, "users", users.Users[0].ID).Want(204) })
		admin.Get("/api/v1/audit").Want(200, "created feed", "with the token that made it", "with the account of viewer@example.com")
		admin.Get("/settings/feeds").Want(200, "token brief", "Expired").Lacks("viewer@example.com", "token child")
	}, clock.Use)
}

func TestTheAddressIsKeptNowhere(t *testing.T) {
	dir := t.TempDir()
	logFile, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = logFile.Close() })
	log := slog.New(slog.NewTextHandler(logFile, &slog.HandlerOptions{Level: slog.LevelDebug}))
	served := webtest.Serve(t, apptest.New(t, func(c *app.Config) { c.DataDir = dir }), site.Config{Log: log})
	admin := served.As(auth.Admin)
	address := decode[made](t, post(admin.With("Idempotency-Key", "one"), "/feeds", "{}")).URL
	secret := strings.TrimSuffix(strings.TrimPrefix(address, served.URL+account.FeedPrefix), account.FeedSuffix)
	served.Stranger().Get(address).Want(200)
	admin.Get("/api/v1/feeds").Want(200, "token admin").Lacks(secret)

	var kept strings.Builder
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		content, _ := os.ReadFile(file) // a folder has none
		kept.Write(content)
	}
	if !strings.Contains(kept.String(), auth.Digest(secret)) || !strings.Contains(kept.String(), "route=/feeds/") {
		t.Fatal("the database and the log were not read")
	}
	if strings.Contains(kept.String(), secret) {
		t.Error("the secret is in the data folder or the log")
	}
}
