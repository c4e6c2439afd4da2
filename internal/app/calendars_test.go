package app_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/calendars"
	"belfry/internal/app/history"
	"belfry/internal/app/refusal"
	"belfry/internal/apptest"
	"belfry/internal/calendar"
	"belfry/internal/problem"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
)

// eachAt runs test on each kind of database, with a clock of its own.
func eachAt(t *testing.T, start string, test func(*testing.T, *app.App, *apptest.Clock)) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		clock := apptest.NewClock(t, start)
		test(t, apptest.New(t, clock.Use, func(c *app.Config) { c.DatabaseURL = options.URL }), clock)
	})
}

func saveHolidays(t *testing.T, a *app.App, name string, dates ...string) calendars.Calendar {
	t.Helper()
	var definition calendar.Definition
	for _, date := range dates {
		definition.Dates = append(definition.Dates, calendar.Entry{From: date})
	}
	saved, err := a.Calendars.SaveCalendar(t.Context(), apptest.Editor, name, definition, calendars.AnyCalendar)
	if err != nil {
		t.Fatal(err)
	}
	return saved
}

// ledgerOf lists a flow's rows, oldest first, and then its next time.
func ledgerOf(t *testing.T, a *app.App, slug string) string {
	t.Helper()
	page, listErr := a.History.ListRuns(t.Context(), apptest.Viewer, history.RunQuery{Flow: slug})
	f, err := a.Flows.Flow(t.Context(), apptest.Viewer, slug)
	if err := errors.Join(listErr, err); err != nil {
		t.Fatal(err)
	}
	text := "next " + f.Triggers["t"].NextAt.Time().Format("Jan 2")
	for _, run := range page.Runs {
		text = fmt.Sprintf("%s %s, %s", run.Status, run.ScheduledAt.Time().Format("Jan 2"), text)
	}
	return text
}

const payroll = `calendar: " Head  Office", rules: [{kind: months, nth: -1, day: business, time: "16:00"}]`

func TestRemovingAHolidayDoesNotRunPayrollAgain(t *testing.T) {
	eachAt(t, "2027-05-28T15:59:00Z", func(t *testing.T, a *app.App, clock *apptest.Clock) {
		saveHolidays(t, a, "head office")
		apptest.Publish(t, a, "payroll", flowWith(payroll))
		saveHolidays(t, a, "HEAD OFFICE", "2027-05-31")
		clock.Advance(time.Minute)
		const want = "succeeded May 28, next Jun 30"
		apptest.Eventually(t, "payroll runs early", func() bool { return ledgerOf(t, a, "payroll") == want })
		saveHolidays(t, a, "head office")
		if got := ledgerOf(t, a, "payroll"); got != want {
			t.Errorf("got %s", got)
		}
	})
}

func TestAHolidayThatMovesARunIntoThePastIsAMiss(t *testing.T) {
	eachAt(t, "2027-05-29T12:00:00Z", func(t *testing.T, a *app.App, _ *apptest.Clock) {
		saveHolidays(t, a, "head office")
		apptest.Publish(t, a, "payroll", flowWith(payroll))
		saveHolidays(t, a, "head office", "2027-05-31")
		if got := ledgerOf(t, a, "payroll"); got != "missed May 28, next Jun 30" {
			t.Errorf("got %s", got)
		}
	})
}

func TestACalendarInUseCannotBeDeleted(t *testing.T) {
	apptest.Each(t, func(t *testing.T, a *app.App) {
		saveHolidays(t, a, "head office")
		apptest.Publish(t, a, "live", flowWith(payroll))
		apptest.Save(t, a, "live", flowWith(`calendar: us, rules: [{kind: days}]`))
		apptest.Save(t, a, "draft", flowWith(payroll))
		calendars, err := a.Calendars.Calendars(t.Context(), apptest.Viewer)
		if err != nil || len(calendars) != 2 {
			t.Fatalf("got %+v, %v", calendars, err)
		}
		got := fmt.Sprint(calendars[0].Use.Flows, calendars[1].Name, calendars[1].Use.Flows)
		if got != "[{draft Example true} {live Example false}]us[{live Example true}]" {
			t.Errorf("got %s", got)
		}
		for _, slug := range []string{"live", "draft"} {
			if err := a.Calendars.DeleteCalendar(t.Context(), apptest.Editor, "head office"); !errors.Is(err, refusal.ErrConflict) || !strings.Contains(err.Error(), slug) {
				t.Fatalf("used by %s, got %v", slug, err)
			}
			if err := a.Flows.DeleteFlow(t.Context(), apptest.Editor, slug); err != nil {
				t.Fatal(err)
			}
		}
		if err := a.Calendars.DeleteCalendar(t.Context(), apptest.Viewer, "head office"); !errors.Is(err, refusal.ErrForbidden) {
			t.Errorf("a viewer got %v", err)
		}
		if err := a.Calendars.DeleteCalendar(t.Context(), apptest.Editor, "head office"); err != nil {
			t.Fatal(err)
		}
		if _, err := a.Calendars.Calendar(t.Context(), apptest.Viewer, "head office"); !errors.Is(err, refusal.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	})
}

func TestSavingACalendarOverwritesNothingUnseen(t *testing.T) {
	a := apptest.New(t)
	opened := saveHolidays(t, a, "office")
	saveHolidays(t, a, "office", "2027-05-31")
	save := func(name, revision string) error {
		_, err := a.Calendars.SaveCalendar(t.Context(), apptest.Editor, name, calendar.Definition{Country: "gb"}, revision)
		return err
	}
	if err := save("office", opened.Revision); !errors.Is(err, refusal.ErrConflict) {
		t.Errorf("got %v", err)
	}
	for name, want := range map[string]string{"Office": "already", "UK": "built-in", " ": "a name", "a/b": "letters", strings.Repeat("a", 65): "up to 64"} {
		if problems, _ := errors.AsType[problem.List](save(name, calendars.NewCalendar)); !strings.Contains(problems.At("name"), want) {
			t.Errorf("%q: got %v, want …%s…", name, problems, want)
		}
	}
}

func TestACalendarOlderThanTheBuiltInOneOfItsNameIsKept(t *testing.T) {
	storetest.EachDatabase(t, func(t *testing.T, options store.Options) {
		a := apptest.New(t, func(c *app.Config) {
			c.DatabaseURL = options.URL
			options.Dir = c.DataDir
		})
		err := storetest.Open(t, options).Write(t.Context(), func(tx *store.Tx) error {
			return tx.SaveCalendar(&store.Calendar{Name: "qa", Definition: `{}`})
		})
		if err != nil {
			t.Fatal(err)
		}
		saveHolidays(t, a, "QA", "2027-05-31")
		if found, err := a.Calendars.Calendar(t.Context(), apptest.Viewer, "qa"); err != nil || found.BuiltIn || len(found.Definition.Dates) != 1 {
			t.Errorf("got %+v, %v", found, err)
		}
		if found, err := a.Calendars.Search(t.Context(), apptest.Viewer, "qatar"); err != nil || len(found.Listed) != 1 || found.Listed[0].Value != "qa-banks" {
			t.Errorf("the hidden calendar is offered: %+v, %v", found, err)
		}
	})
}
