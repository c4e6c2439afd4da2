package web_test

import (
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestTimelineFollowsItsFiltersAndNamesWrongOnes(t *testing.T) {
	site := webtest.New(t, apptest.NewClock(t, "2027-03-09T08:10:00Z").Use)
	viewer := site.As(auth.Viewer)
	viewer.Get("/timeline").Want(200, "No flows")
	apptest.Publish(t, site.App, "report", "name: <i>Report</i>\ntriggers: [{id: t, rules: [{kind: days, time: '09:00'}]}]\nsteps: [{id: a, set: {x: 1}}]")
	viewer.Get("/timeline").Want(200, "<i>Report</i>: 1 planned, first on Tue 9 Mar, 09:00").Lacks("<i>")
	viewer.Get("/timeline?span=Week").Want(200, "Sun 7 Mar – Sat 13 Mar", "5 planned", "from=2027-03-14T00%3A00")
	viewer.Get("/timeline?span=month&from=2027-06-01").Want(200, "30 planned")
	viewer.Get("/timeline?from=2020-01-01").Want(200, "nothing in this time")
	viewer.Get("/timeline?from=2199-12-31&span=month").Want(200, "1 planned")
	viewer.Get("/timeline?q=other").Want(200, "No flows match")
	for query, want := range map[string]string{"span=year": "day, week, month", "from=soon": "not a date", "from=1970-01-01": "later day", "cursor=x": "not a cursor"} {
		viewer.Get("/timeline?"+query).Want(422, want)
	}
}
