package web_test

import (
	"bytes"
	"mime/multipart"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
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
