package api

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"belfry/internal/app/access"
	"belfry/internal/app/calendars"
	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/importer"
	"belfry/internal/problem"
)

// A CalendarRequest says which days are not business days.
type CalendarRequest struct {
	Weekend []string         `json:"weekend,omitzero" doc:"mon to sun; by default the country's, or else sat and sun."`
	Country string           `json:"country,omitempty" doc:"The code of a country whose holidays apply."`
	Dates   []calendar.Entry `json:"dates,omitempty" doc:"Further days off, as dates from and to. With open, they are business days instead."`
}

// A Calendar is a shared calendar, or a country's built-in one.
type Calendar struct {
	Name string `json:"name"`
	CalendarRequest
	BuiltIn bool     `json:"built_in"`
	UsedBy  []string `json:"used_by" doc:"The slugs of the first flows that use it."`
}

// A CalendarList has the stored calendars, and the built-in ones that are in use.
type CalendarList struct {
	Calendars []Calendar `json:"calendars"`
	Countries []string   `json:"countries" doc:"The codes of all built-in calendars."`
}

// A DateList is what a file of dates holds.
type DateList struct {
	Dates []calendar.Entry `json:"dates"`
	Notes []string         `json:"notes,omitempty" doc:"What was left out of an ICS file, or cut short."`
}

// OneName is the path of an operation on something that has a name.
type OneName struct {
	Name string `path:"name"`
}

type calendarReply struct {
	ETag string `header:"ETag"`
	Body Calendar
}

func calendarOf(c calendars.Calendar) Calendar {
	return Calendar{
		Name: c.Name, CalendarRequest: CalendarRequest(c.Definition), BuiltIn: c.BuiltIn,
		UsedBy: each(c.Use.Flows, func(f calendars.CalendarUser) string { return f.Slug }),
	}
}

func (s *server) calendarRoutes() {
	handle(s, op{id: "listCalendars", route: "GET /calendars", action: access.Read, summary: "List calendars"},
		func(ctx context.Context, who auth.Actor, _ *none) (*reply[CalendarList], error) {
			calendars, err := s.App.Calendars.Calendars(ctx, who)
			return ok(CalendarList{each(calendars, calendarOf), each(calendar.Countries(), func(c calendar.Country) string { return c.Code })}, err)
		})
	handle(s, op{id: "getCalendar", route: "GET /calendars/{name}", action: access.Read, summary: "Get a calendar"}, s.calendar)
	handle(s, op{
		id: "saveCalendar", route: "PUT /calendars/{name}", action: access.EditCalendars, summary: "Save a calendar",
		about: "The triggers that go by it are planned afresh, and no occurrence runs twice.",
	}, s.saveCalendar)
	handle(s, op{id: "deleteCalendar", route: "DELETE /calendars/{name}", action: access.EditCalendars, summary: "Delete a calendar that no flow uses"},
		byName(s.App.Calendars.DeleteCalendar))
	takes(handle(s, op{
		id: "readDates", route: "POST /calendar-dates", onlyReads: always, action: access.EditCalendars, summary: "Read an ICS file or a list of dates",
		about: "Gives the dates for a calendar, and stores nothing.",
	}, s.readDates), &huma.Schema{Type: huma.TypeString}, "text/calendar", "text/plain")
}

// byName adapts a use case that takes only a name and returns nothing.
func byName(act func(context.Context, auth.Actor, string) error) func(context.Context, auth.Actor, *OneName) (*none, error) {
	return func(ctx context.Context, who auth.Actor, in *OneName) (*none, error) {
		return nil, act(ctx, who, in.Name)
	}
}

func (s *server) calendar(ctx context.Context, who auth.Actor, in *OneName) (*calendarReply, error) {
	found, err := s.App.Calendars.Calendar(ctx, who, in.Name)
	return &calendarReply{ETag: `"` + found.Revision + `"`, Body: calendarOf(found)}, err
}

func (s *server) saveCalendar(ctx context.Context, who auth.Actor, in *struct {
	OneName
	IfMatch
	Body CalendarRequest
},
) (*calendarReply, error) {
	if _, err := s.App.Calendars.SaveCalendar(ctx, who, in.Name, calendar.Definition(in.Body), cmp.Or(in.tag(), calendars.AnyCalendar)); err != nil {
		return nil, preconditionFailed(err)
	}
	return s.calendar(ctx, who, &in.OneName)
}

func (s *server) readDates(_ context.Context, _ auth.Actor, in *struct {
	Order   string `query:"order" enum:"dmy,mdy" doc:"How to read dates such as 01/02/2027."`
	RawBody []byte
},
) (*reply[DateList], error) {
	text, err := importer.Text(in.RawBody)
	if err != nil {
		return nil, err
	}
	var read calendar.File
	if strings.Contains(strings.ToUpper(text), "BEGIN:VCALENDAR") {
		read, err = calendar.ReadICS(strings.NewReader(text), s.App.Now())
	} else {
		read.Entries, err = calendar.ReadDates(text, calendar.Order(in.Order))
	}
	if ambiguous, ok := errors.AsType[*calendar.AmbiguousError](err); ok {
		err = problem.New("order", "%v; give dmy or mdy", ambiguous)
	}
	return ok(DateList{append([]calendar.Entry{}, read.Entries...), read.Notes}, err)
}
