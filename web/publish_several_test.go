package web_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belfry/internal/app/usecase"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

var reviewedFlow = regexp.MustCompile(`name="flow" value="([^"]+)"[^>]*?( checked)?>`)

// offeredIn returns the form that ticks every flow of a review, and how many were ticked already.
func offeredIn(review *webtest.Response) (form []string, ticked int) {
	for _, m := range reviewedFlow.FindAllStringSubmatch(review.Body, -1) {
		form = append(form, "flow", m[1])
		if m[2] != "" {
			ticked++
		}
	}
	return form, ticked
}

func wantLive(t *testing.T, site *webtest.Site, versions map[string]int64) {
	t.Helper()
	for slug, want := range versions {
		if f, err := site.App.Flows.Flow(t.Context(), apptest.Admin, slug); err != nil || f.LiveNumber != want {
			t.Errorf("%s has version %d live, want %d (%v)", slug, f.LiveNumber, want, err)
		}
	}
}

const commandFlow = "name: Command\nsteps: [{id: a, command: {run: 'true'}}]"

func TestPublishingInBulkLeavesOutErrorsAndWhatIsLive(t *testing.T) {
	site := webtest.New(t)
	editor := site.As(auth.Editor)
	apptest.Save(t, site.App, "command", commandFlow)
	editor.Get("/flows").Want(http.StatusOK).Lacks("data-draft")
	apptest.Publish(t, site.App, "live", editedFlow)
	for slug, document := range map[string]string{"live": editedFlow + "description: changed", "fresh": editedFlow, "broken": "name: No steps"} {
		apptest.Save(t, site.App, slug, document)
	}
	address := editor.Post("/publish/review", "flow", "broken", "flow", "command", "flow", "live", "flow", "fresh").Location()
	review := editor.Get(address).Want(http.StatusOK, "Saved by "+apptest.Admin.Name, "Needs an admin", "1 error to fix", "Already published")
	form, ticked := offeredIn(review)
	if len(form) != 2 || ticked != 0 {
		t.Fatalf("offered %q with %d ticked; want only the one that works, unticked because it is a colleague's", form, ticked)
	}
	editor.Post("/publish", form...).Want(http.StatusSeeOther)
	editor.Post("/publish", form...).Want(http.StatusSeeOther)
	wantLive(t, site, map[string]int64{"live": 1, "fresh": 1, "broken": 0, "command": 0})
}

func TestOnlyTheDraftsThatWereReviewedGoLive(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin)
	for _, slug := range []string{"same", "edited", "replaced"} {
		apptest.Save(t, site.App, slug, editedFlow)
	}
	form, _ := offeredIn(admin.Get("/publish?flow=same&flow=edited&flow=replaced"))
	apptest.Save(t, site.App, "edited", commandFlow)
	if err := site.App.Flows.DeleteFlow(t.Context(), apptest.Admin, "replaced"); err != nil {
		t.Fatal(err)
	}
	apptest.Save(t, site.App, "replaced", commandFlow)
	admin.Get(admin.Post("/publish", form...).Location()).Want(http.StatusOK, "were not published", "/flows/edited", "/flows/replaced").Lacks("/flows/same")
	wantLive(t, site, map[string]int64{"same": 1, "edited": 0, "replaced": 0})
}

func TestAnImportLeadsToItsOwnFlowsAndNoOthers(t *testing.T) {
	site := webtest.New(t)
	admin := site.As(auth.Admin).HTMX()
	apptest.Save(t, site.App, "colleagues", editedFlow)
	var crontab strings.Builder
	for job := range usecase.PageSize + 1 {
		fmt.Fprintf(&crontab, "0 3 * * * /bin/job %d\n", job)
	}
	fields := []string{"text", crontab.String(), "timezone", "UTC"}
	fields = append(fields, "shown", shownIn(admin.Post("/import", fields...)), "store", "yes")
	address := admin.Post("/import", fields...).Location()
	if again := admin.Post("/import", fields...).Location(); again != address {
		t.Errorf("a second click leads to %s, the first to %s", again, address)
	}
	review := admin.Get(address).Want(http.StatusOK, "At 03:00", "/bin/job 0", `rel="next"`).Lacks("colleagues")
	form, ticked := offeredIn(review)
	if ticked != usecase.PageSize {
		t.Errorf("%d are ticked", ticked)
	}
	for _, m := range regexp.MustCompile(`name="(import|after)" value="(\w+)"`).FindAllStringSubmatch(review.Body, -1) {
		form = append(form, m[1], m[2])
	}
	admin.Get(admin.Post("/publish", form...).Location()).Want(http.StatusOK, "/bin/job 50").Lacks("/bin/job 49", `rel="next"`)
	wantLive(t, site, map[string]int64{"bin-job-0": 1, "bin-job-49": 1, "bin-job-50": 0, "colleagues": 0})
}
