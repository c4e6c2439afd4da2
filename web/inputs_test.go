package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

const formFlow = `
name: Refund
operators: true
inputs:
  - {name: customer, required: true, label: Customer number}
  - {name: amount, type: number, default: 5}
  - {name: tell, type: boolean, default: true}
  - {name: extra, type: json}
triggers: [{id: t, rules: [{kind: days}], inputs: {customer: all}}]
steps: [{id: note, set: {amount: "{{ $.inputs.amount }}"}}]
`

func TestTheAPIChecksInputsAndKeepsBigNumbers(t *testing.T) {
	served := webtest.New(t)
	apptest.Publish(t, served.App, "f", formFlow)
	operator := served.As(auth.Operator).With("Idempotency-Key", "one")
	askAPI(operator, "POST /flows/f/run", `{"inputs": {"amount": "x"}}`).Want(422, `"path":"inputs.customer"`, `"path":"inputs.amount"`)
	askAPI(operator, "POST /flows/f/run", `{"inputs": []}`).Want(422)
	for range 2 {
		askAPI(operator, "POST /flows/f/run", `{"inputs": {"customer": "c", "amount": 98765432109876543210.50}}`).Want(200, `{"id":1,`)
	}
	apptest.Await(t, served.App, 1)
	askAPI(operator, "GET /runs/1", "").Want(200,
		`"inputs":{"amount":98765432109876543210.50,"customer":"c","extra":null,"tell":true}`, `"output":{"amount":98765432109876543210.50}`)
	askAPI(operator, "GET /runs/2", "").Want(404)
}

func TestTheRunFormMarksEachMistakeAndStartsNothing(t *testing.T) {
	served := webtest.New(t)
	apptest.Publish(t, served.App, "f", formFlow)
	operator := served.As(auth.Operator)
	operator.Get("/flows").Want(200, `href="/flows/f/run"`)
	operator.Get("/flows/f/run?inputs.amount=7").Want(200, "Customer number", `value="7"`).Lacks(`value="all"`)
	operator.Post("/flows/f/run", "version", "1", "inputs.amount", "1,5", "inputs.extra", "{").
		Want(422, "run-customer-error", "run-amount-error", "run-extra-error", `value="1,5"`)

	apptest.Publish(t, served.App, "f", formFlow+"description: Changed")
	operator.Post("/flows/f/run", "version", "1", "inputs.customer", "<c>").Want(422, "has changed", `value="<c>"`)
	if to := operator.Post("/flows/f/run", "version", "2", "inputs.customer", " <c> ").Location(); to != "/runs/1" {
		t.Fatalf("the form leads to %q", to)
	}
	if got := apptest.Await(t, served.App, 1).Inputs; got != `{"amount":5,"customer":"<c>","extra":null,"tell":false}` {
		t.Errorf("the run was given %s", got)
	}
	operator.Get("/runs/1").Want(200, "Customer number", "<c>", "/flows/f/run?from=1", "Rerun", "Asked for")
	operator.Get("/flows/f/run?from=1").Want(200, `value="<c>"`)

	apptest.Publish(t, served.App, "f", strings.Replace(formFlow, "operators: true", "", 1))
	operator.Get("/flows/f/run").Want(403, "not open to operators")
	operator.Get("/flows?state=operators").Want(200, "No flows match")
	operator.Get("/runs/1").Want(200).Lacks("Rerun", "?from=1")
}

var askedFor = regexp.MustCompile(`name="asked" value="(\w+)"`)

func TestTheEditorAsksForInputsBeforeItRunsADraft(t *testing.T) {
	served := webtest.New(t)
	apptest.Save(t, served.App, "f", formFlow)
	tab := openEditor(served, auth.Editor, "")
	asked := askedFor.FindStringSubmatch(tab.post("op", "run-as", "op.trigger", "t", "op.at", "2040-01-01T09:00").Want(200, `value="all"`).Body)[1]
	run := []string{"op", "run", "op.draft", "true", "op.trigger", "t", "op.at", "2040-01-01T09:00", "op.asked", asked}
	tab.post(append(run, "op.inputs.customer", "")...).Want(422, "dialog-inputs-customer-error")
	tab.post(append(run, "op.inputs.customer", "c7")...).Want(200, "Run of the draft")
	if got := apptest.Await(t, served.App, 1); got.InputValues()["customer"] != "c7" || got.ScheduledAt.Time().Year() != 2040 {
		t.Errorf("the run has %s as of %v", got.Inputs, got.ScheduledAt.Time())
	}
	tab.post("op", "run", "op.draft", "true").Want(200, `value="c7"`)
}

func TestInputsAndATriggersValuesAreEditedInTheirPanels(t *testing.T) {
	served := webtest.New(t)
	apptest.Save(t, served.App, "f", formFlow)
	wantDraft := func(part string) {
		t.Helper()
		if draft := string(storedFlow(t, served).Draft.JSON()); !strings.Contains(draft, part) {
			t.Errorf("no %s in %s", part, draft)
		}
	}
	trigger := openEditor(served, auth.Editor, "?node=trigger:t")
	trigger.post("inputs.amount", "lots", "inputs.extra", `{"a":`).Want(200, "t-inputs-amount-error", "t-inputs-extra-error", `{"a":</textarea>`, "data-unsaved")
	trigger.post("inputs.amount", "", "inputs.tell", "false", "inputs.extra", `{"a": 1}`).Want(200).Lacks("data-unsaved")
	wantDraft(`"inputs":{"customer":"all","extra":{"a":1},"tell":false}`)

	settings := openEditor(served, auth.Editor, "?node=flow")
	form := []string{"name", "Refund"}
	for _, row := range [][2]string{{"client", "text"}, {"amount", "choice"}, {"tell", "boolean"}, {"extra", "json"}} {
		form = append(form, "input.name", row[0], "input.type", row[1], "input.choices", " 5\r\n\r\n10")
	}
	settings.post(form...).Want(200)
	wantDraft(`{"name":"amount","type":"choice","choices":["5","10"]},{"name":"tell","type":"boolean"}`)
	settings.post(append(form, "action", "remove-input:3")...).Want(200)
	wantDraft(`"inputs":{"client":"all","tell":false}`)
	if storedFlow(t, served).Draft.Operators {
		t.Error("an unticked box still lets operators run it")
	}
}

func TestAFlowCanBeMadeOneThatIsOnlyStartedByHand(t *testing.T) {
	served := webtest.New(t)
	apptest.Publish(t, served.App, "f", editedFlow)
	tab := openEditor(served, auth.Editor, "")
	tab.post("op", "remove-triggers").Want(200).Lacks("trial-switch")
	tab.post("op", "review").Want(200, "only when it is started by hand")
	tab.post("op", "publish").Want(200, "Started by hand").Lacks("ask-pause")
	for _, page := range []string{"/flows", "/timeline"} {
		served.As(auth.Viewer).Get(page).Want(http.StatusOK, "Only when started by hand")
	}
}

func TestListsOfRunsShowTheInputsThatWereGiven(t *testing.T) {
	served := webtest.New(t)
	apptest.Publish(t, served.App, "f", formFlow)
	operator := served.As(auth.Operator)
	askAPI(operator, "POST /flows/f/run", `{"trigger": "t"}`).Want(200, `"customer":"all"`)
	askAPI(operator, "POST /flows/f/run", `{"inputs": {"customer": "Ann\nLee", "amount": 19.90}}`).Want(200)
	askAPI(operator, "POST /flows/f/run", `{"inputs": {"customer": "`+strings.Repeat("long", 2560)+`"}}`).Want(200)
	for _, list := range []string{"/runs", "/flows/f/runs", "/api/v1/runs"} {
		operator.Get(list).Want(200, "customer: Ann Lee, amount: 19.90, tell: true", "KiB of inputs").Lacks("customer: all", "longlong")
	}
	askAPI(operator, "GET /runs", "").Want(200, `"inputs":{"amount":19.90,`)
	askAPI(operator, "GET /runs.csv", "").Want(200, `"{""amount"":19.90,`, "KiB of inputs")
}

func TestTheRunFormTellsOfAFreezeBeforeItIsFilledIn(t *testing.T) {
	served := webtest.New(t)
	apptest.Publish(t, served.App, "f", formFlow)
	editor := served.As(auth.Editor)
	editor.Get("/flows/f/run").Want(200).Lacks("The freeze")
	askAPI(editor, "PUT /freezes/audit", `{"from": "2020-01-01T00:00:00Z", "until": "`+served.App.Now().AddDate(0, 0, 1).Format(time.RFC3339)+`"}`).Want(200)
	editor.Get("/flows/f/run").Want(200, "The freeze audit", "anyway")
	served.As(auth.Operator).Get("/flows/f/run").Want(200, "only an editor")
}
