package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/site"
	"belfry/web/webtest"
)

func TestARequestThatIsRepeatedAtAnyServerActsOnce(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		site, other := webtest.Serve(t, a, site.Config{}), webtest.Serve(t, a, site.Config{})
		editor := site.As(auth.Editor).HTMX()
		create := func(url, key, name string) string {
			return editor.With("Idempotency-Key", key).Post(url+"/new-flow", "name", name).Location()
		}
		made := make([]string, 6)
		var together sync.WaitGroup
		for i := range made {
			together.Go(func() { made[i] = create([]string{site.URL, other.URL}[i%2], "first", "Sync") })
		}
		together.Wait()
		if got := strings.Join(made, ""); got != strings.Repeat("/flows/sync", len(made)) {
			t.Errorf("the repeats led to %v", made)
		}
		if got := create(site.URL, "second", "Sync"); got != "/flows/sync-2" {
			t.Errorf("a new key led to %q", got)
		}
		if got := create(site.URL, "first", "Other"); got != "/flows/other" {
			t.Errorf("another request with the key led to %q", got)
		}
	})
}

func TestARepeatShowsTheSameTokenToItsOwnerAlone(t *testing.T) {
	site := webtest.New(t)
	ask := func(client *webtest.Client) string {
		return client.HTMX().With("Idempotency-Key", "k").Post("/settings/tokens", "name", "Deploy", "role", "viewer").Want(http.StatusOK, "Your new token").Body
	}
	owner := site.As(auth.Admin)
	first := ask(owner)
	if ask(owner) != first {
		t.Error("the repeat got another reply")
	}
	if ask(site.As(auth.Admin)) == first {
		t.Error("someone else got the owner's reply")
	}
}

func TestTheAPIRepeatsAnAnswerForADayButNeverARefusal(t *testing.T) {
	clock := apptest.NewClock(t, "2030-01-01T00:00:00Z")
	site := webtest.New(t, clock.Use)
	client := site.As(auth.Editor).With("Idempotency-Key", "k")
	run := func() *webtest.Response {
		return client.Do(http.MethodPost, "/api/v1/runs/1/rerun", "", nil)
	}
	run().Want(http.StatusNotFound)
	apptest.Publish(t, site.App, "f", "{name: F, steps: [{id: a, set: {}}]}")
	client.Do(http.MethodPost, "/api/v1/flows/f/run", "", nil).Want(http.StatusOK)
	apptest.Await(t, site.App, 1)
	first := run().Want(http.StatusOK)
	clock.Advance(23 * time.Hour)
	run().Want(http.StatusOK, first.Body)
	clock.Advance(time.Hour)
	if run().Want(http.StatusOK).Body == first.Body {
		t.Error("the key outlived its day")
	}
}

func TestAFormSentTwiceWithoutAScriptActsOnce(t *testing.T) {
	editor := webtest.New(t).As(auth.Editor)
	for _, want := range []string{"/flows/sync", "/flows/sync-2"} {
		key := regexp.MustCompile(`name="once" value="(\w+)"`).FindStringSubmatch(editor.Get("/new-flow").Body)[1]
		for range 2 {
			if got := editor.Post("/new-flow", "name", "Sync", "once", key).Location(); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	}
}
