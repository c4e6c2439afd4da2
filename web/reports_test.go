package web_test

import (
	"fmt"
	"strings"
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/calendar"
	"belfry/internal/connection"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/notify/smtptest"
	"belfry/internal/starter"
	notifystep "belfry/internal/step/notify"
	sqlstep "belfry/internal/step/sql"
	"belfry/internal/store/storetest"
	"belfry/web/webtest"
)

// An office is a Belfry for reports to be made in.
type office struct {
	*testing.T
	*webtest.Site
}

func (o office) must(err error) {
	o.Helper()
	if err != nil {
		o.Fatal(err)
	}
}

func (o office) addDatabase(editors bool) {
	o.Helper()
	o.must(o.App.Settings.SaveConnection(o.Context(), apptest.Admin, settings.ConnectionChange{
		Name: "shop", Kind: "postgres", Values: connection.Values{"url": storetest.PostgresURL(o.T)}, Editors: &editors,
	}))
}

func (o office) saveMail(server *smtptest.Server, allowed string, existing bool) {
	o.Helper()
	o.must(o.App.Settings.SaveChannel(o.Context(), apptest.Admin, settings.ChannelRequest{Name: "finance", Existing: existing, Settings: notify.Channel{
		Kind: notify.SMTP, Host: server.Address, Security: notify.NoTLS, Username: smtptest.User, Password: smtptest.Password,
		From: smtptest.User, To: "finance@example.com", AllowedTo: allowed,
	}}))
}

func (o office) run() history.Run {
	o.Helper()
	started, err := o.App.Control.RunNow(o.Context(), apptest.Admin, "f", control.RunRequest{})
	o.must(err)
	return apptest.Await(o.T, o.App, started.ID, ledger.Succeeded, ledger.Failed)
}

func TestTheQueryStarterMailsItsRowsUnlessThereAreNone(t *testing.T) {
	o := office{t, webtest.New(t, apptest.NewClock(t, "2027-03-29T09:00:00Z").Use)}
	server := smtptest.Start(t, notify.NoTLS)
	o.addDatabase(false)
	o.saveMail(server, "", false)
	doc, err := starter.Load("query", "Europe/Berlin")
	o.must(err)
	if len(doc.Steps) != 3 {
		t.Fatalf("it has %d steps", len(doc.Steps))
	}
	doc.Steps[2].Spec.(*notifystep.Notify).Channel = "finance"
	for _, where := range []string{"false", "true"} {
		doc.Steps[0].Spec = &sqlstep.SQL{Connection: "shop", Query: "select '=A1 <b>' who, -19.90 amount where " + where}
		apptest.Publish(t, o.App, "f", string(doc.YAML()))
		if run := o.run(); run.Status != ledger.Succeeded {
			t.Fatal(run.Reason)
		}
	}
	mails := server.Mails()
	if len(mails) != 1 || mails[0].Subject != "Report of 29 March 2027" || mails[0].Parts["report-2027-03-29.csv"] != "who,amount\n'=A1 <b>,-19.90\n" {
		t.Fatalf("got %+v", mails)
	}
	if !strings.Contains(mails[0].Parts["text/html"], "<td>=A1 &lt;b&gt;</td>") || !strings.Contains(mails[0].Parts["text/plain"], "=A1 <b> | -19.90") {
		t.Errorf("got %+v", mails[0].Parts)
	}
}

func TestWhoMayMailWhom(t *testing.T) {
	o := office{t, webtest.New(t)}
	server := smtptest.Start(t, notify.NoTLS)
	editor := auth.Actor{Name: "eddie", Role: auth.Editor}
	mailTo := func(address string) flow.Document {
		return flow.Document{Name: "F", Steps: []flow.Step{{ID: "a", Spec: &notifystep.Notify{Channel: "finance", To: address, Subject: "Hello"}}}}
	}
	put := func(address string) *webtest.Response {
		return o.As(editor.Role).Do("PUT", "/api/v1/flows/f", "application/yaml", strings.NewReader(string(mailTo(address).YAML())))
	}
	expectFailure := func(want string) {
		t.Helper()
		if run := o.run(); run.Status != ledger.Failed || !strings.Contains(run.Reason, want) {
			t.Errorf("the run ended %s: %s", run.Status, run.Reason)
		}
	}
	publishAsEditor := func(address string) {
		t.Helper()
		put(address)
		o.As(editor.Role).Do("POST", "/api/v1/flows/f/publish", "application/json", strings.NewReader("{}")).Want(200)
	}

	o.saveMail(server, "", false)
	put("ann@example.com").Want(403, "does not list whom steps may send to")

	o.saveMail(server, "example.com", true)
	if problems := o.App.Flows.Validate(t.Context(), mailTo("ann@other.org")); !strings.Contains(problems.At("steps[0].notify.to"), "may not send to ann@other.org") {
		t.Errorf("got %v", problems)
	}
	publishAsEditor(`{{ "ann@other.org" }}`)
	expectFailure("may not send to ann@other.org")
	publishAsEditor(`{{ filter(["ann@example.com"], false) }}`)
	expectFailure("there is no address")
	publishAsEditor(`{{ ["ann@example.com", "bo@example.com"] }}`)
	o.run()

	o.saveMail(server, "", true)
	expectFailure("this version is an editor's")
	apptest.Publish(t, o.App, "f", string(mailTo("ann@other.org").YAML()))
	o.run()

	var reached []string
	for _, mail := range server.Mails() {
		if mail.Subject == "Hello" {
			reached = append(reached, fmt.Sprint(mail.Recipients))
		}
	}
	if got := strings.Join(reached, " "); got != "[ann@example.com bo@example.com] [ann@other.org]" {
		t.Errorf("mail went to %s", got)
	}
}

func TestOnlyThoseWhoMayUseAConnectionSeeItsRows(t *testing.T) {
	o := office{t, webtest.New(t)}
	o.addDatabase(false)
	preview := func(role auth.Role, query string) *webtest.Response {
		saved := apptest.Save(t, o.App, "f", `{name: F, steps: [{id: q, sql: {connection: shop, query: "`+query+`", params: ["{{ $.flow.slug }}"]}}]}`)
		return o.As(role).HTMX().Post("/flows/f/edit", "op", "preview-step", "op.node", "step:q", "revision", fmt.Sprint(saved.Revision))
	}
	const query = "select upper('<i>') || $1 as a, reverse('2retnuh') as password from generate_series(1, 30)"
	preview(auth.Admin, query).Want(200, "<I>f", "The first 20 rows").Lacks("hunter2")
	preview(auth.Editor, query).Want(403)
	o.addDatabase(true)
	preview(auth.Editor, query).Want(200, "<I>f")
	preview(auth.Viewer, query).Want(403)
	preview(auth.Admin, "create table t as select $1").Want(200, "only a query that changes nothing")
}

func TestAStepCountsBusinessDaysByAStoredCalendar(t *testing.T) {
	o := office{t, webtest.New(t)}
	const steps = `steps: [{id: a, set: {own: "{{ formatDate(addBusinessDays('2027-03-01', 1)) }}", named: "{{ formatDate(addBusinessDays('2027-03-01', 1, 'Works')) }}"}}]`
	const document = "name: F\ntriggers: [{id: t, calendar: us, rules: [{kind: cron, expr: '@yearly'}]}]\n" + steps
	saved := apptest.Save(t, o.App, "f", document)
	if problems := o.App.Flows.Validate(t.Context(), saved.Draft); !strings.Contains(problems.At("steps[0].set.named"), "no calendar named") {
		t.Errorf("got %v", problems)
	}
	_, err := o.App.Calendars.SaveCalendar(t.Context(), apptest.Admin, "works", calendar.Definition{Dates: []calendar.Entry{{From: "2027-03-02"}}}, "")
	o.must(err)
	apptest.Publish(t, o.App, "f", strings.Replace(document, "2027-03-01", "2027-07-02", 1))
	if got := string(o.run().Records[0].Output); got != `{"named":"2027-03-03","own":"2027-07-06"}` {
		t.Errorf("got %s", got)
	}
	if err := o.App.Calendars.DeleteCalendar(t.Context(), apptest.Admin, "works"); err == nil {
		t.Error("a calendar that a step names was deleted")
	}
}
