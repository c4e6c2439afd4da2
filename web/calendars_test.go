package web_test

import (
	"bytes"
	"mime/multipart"
	"strings"
	"testing"
	"time"

	"belfry/internal/app/authoring"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/schedule"
	"belfry/web/webtest"
)

func TestAnAmbiguousDateIsAskedAbout(t *testing.T) {
	site := webtest.New(t, apptest.NewClock(t, "2027-01-02T00:00:00Z").Use)
	editor := site.As(auth.Editor).HTMX()
	form := []string{"name", "Büro Nord", "weekend", "fri", "dates", "03/04/2027 <b>Fair</b>"}
	editor.Post("/calendar-check", form...).Want(200, "3 April 2027 (day first)", "4 March 2027 (month first)")
	editor.Post("/calendars", form...).Want(422, "Say how to read", "03/04/2027 <b>Fair</b>", "Büro Nord")
	saved := editor.Post("/calendars", append(form, "order", "mdy")...).Want(204)
	site.As(auth.Viewer).Get(saved.Location()).Want(200, "büro nord", "Thu 4 Mar", "2027-03-04 <b>Fair</b>").Lacks("<b>", "Save calendar")
	editor.Get("/calendars").Want(200, "büro nord", "Fri").Lacks("Sat, Sun")
}

func TestCalendarMistakesKeepWhatWasTyped(t *testing.T) {
	editor := webtest.New(t).As(auth.Editor).HTMX()
	editor.Post("/calendars", "name", "office", "dates", "2027-01-01\n2027-02-30 Nonsense").Want(422, "Line 2", "2027-02-30 Nonsense")
	editor.Post("/calendars", "name", "office", "country", "atlantis", "weekend", "someday").Want(422, "atlantis", "someday")
	editor.Post("/calendars", "name", "office").Want(204)
	editor.Get("/calendars").Want(200, "None")
	editor.Post("/calendars", "name", "office", "revision", "stale", "dates", "2027-05-05").Want(409, "Someone else", "2027-05-05")
	editor.Get("/calendars/nowhere").Want(404, "nowhere")
	editor.Post("/calendars/us/delete").Want(409, "built in")
}

func TestAnUploadedFileJoinsTheTypedDates(t *testing.T) {
	editor := webtest.New(t).As(auth.Editor).HTMX()
	upload := func(content string) *webtest.Response {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		_ = form.WriteField("dates", "2027-01-04 Stocktaking")
		file, _ := form.CreateFormFile("ics", "days.ics")
		_, _ = file.Write([]byte(content))
		_ = form.Close()
		return editor.Do("POST", "/calendar-upload", form.FormDataContentType(), &body)
	}
	event := func(date, name string) string {
		return "BEGIN:VEVENT\nUID:" + date + "\nDTSTART;VALUE=DATE:" + date + "\nSUMMARY:" + name + "\nEND:VEVENT\n"
	}
	upload("BEGIN:VCALENDAR\nVERSION:2.0\n"+event("20270104", "Stocktaking")+event("20270601", "Outing")+"END:VCALENDAR\n").
		Want(200, "2027-01-04 Stocktaking\n2027-06-01 Outing\n<", "Added 1 line from days.ics")
	upload("Date,Name\n").Want(422, "not an iCalendar", "2027-01-04 Stocktaking")
}

func TestPickersSearchAndPagesListFewCalendars(t *testing.T) {
	site := webtest.New(t)
	editor := site.As(auth.Editor)
	editor.HTMX().Post("/calendars", "name", "Scottish office").Want(204)
	editor.Get("/calendar-choices?q=scot").Want(200, `data-choice="scottish office"`, `data-choice="gb-sct"`).Lacks("Monday to Friday", "Wales")
	editor.Get("/calendar-choices").Want(200, "Monday to Friday", "scottish office", "more; type to narrow")
	editor.Get("/country-choices?q=scot").Want(200, `data-choice="gb-sct"`).Lacks("scottish office")
	editor.Get("/built-in-calendars?q=<atlantis>").Want(200, "No calendar matches")
	editor.Get("/calendars").Want(200, "Afghanistan").Lacks("Zimbabwe")
	editor.Get("/new-calendar").Want(200).Lacks("Afghanistan")
}

func TestTheWeekendFollowsTheCountryUntilItIsChanged(t *testing.T) {
	editor := webtest.New(t, apptest.NewClock(t, "2027-01-02T00:00:00Z").Use).As(auth.Editor)
	editor.HTMX().Post("/calendars", "name", "riyadh", "country", "sa", "weekend_for", "", "weekend", "sat", "weekend", "sun").Want(204)
	editor.Get("/calendars").Want(200, "Fri, Sat", "Some estimated")
	editor.HTMX().Post("/calendars", "name", "shop", "country", "sa", "weekend_for", "", "weekend", "mon", "dates", "2027-09-23 open").Want(204)
	editor.Get("/calendars").Want(200, ">Mon<")
	editor.Get("/calendars/shop").Want(200, "Working day", "are estimates", "to the end of 2077").Lacks("National Day")
}

func TestDoubtsAboutZoneAndHolidaysAreShownWhereRunsAre(t *testing.T) {
	const payroll = `rules: [{kind: months, nth: -1, day: business}]`
	for trigger, says := range map[string]string{
		"timezone: EST, " + payroll: "use America/New_York",
		"calendar: lk, " + payroll:  "Sri Lanka ends with 2026",
		"calendar: in, " + payroll:  "are estimates until",
	} {
		desk := newTriggerDesk(t, trigger)
		desk.post().Want(200, says)
		review, err := desk.App.Flows.Review(t.Context(), triggerAdmin, "sync", desk.flow().Draft)
		if err != nil || !strings.Contains(strings.Join(review.Triggers[0].Notices, ""), says) {
			t.Errorf("%s: the review is %+v, %v", trigger, review, err)
		}
	}
	desk := newTriggerDesk(t, "calendar: lk, rules: [{kind: days}]")
	desk.post().Want(200, "Sri Lanka").Lacks("ends with")
	trigger := schedule.Trigger{Calendar: "nz", Rules: []schedule.Rule{{Kind: "days"}}, NonBusinessDay: "skip"}
	for after, want := range map[int]int{2027: 0, 2053: 1} {
		request := authoring.PreviewRequest{Trigger: trigger, After: time.Date(after, 1, 1, 0, 0, 0, 0, time.UTC)}
		if preview, err := desk.App.Flows.Preview(t.Context(), triggerAdmin, request); err != nil || len(preview.Notices) != want {
			t.Errorf("in %d: got %v, %v", after, preview.Notices, err)
		}
	}
}
