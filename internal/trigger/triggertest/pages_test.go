package triggertest_test

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/trigger"
	"belfry/internal/trigger/kinds"
	"belfry/internal/trigger/triggertest"
	"belfry/web/webtest"
)

// This stands for the one line in the list of kinds.
func init() { kinds.All = append(kinds.All, trigger.Register(triggertest.Kind)...) }

const rung = `
name: Rung
triggers: [{id: front, overlap: queue, doorbell: {door: the front}}]
steps: [{id: a, set: {who: "{{ $.trigger.visitor ?? $.trigger.anything }}"}}]
`

func TestANewKindKeepsItsFieldsInEveryForm(t *testing.T) {
	doc, err := flow.Parse([]byte(rung))
	if err != nil {
		t.Fatal(err)
	}
	fromYAML, err := flow.Parse(doc.YAML())
	if err != nil {
		t.Fatal(err)
	}
	for _, same := range []flow.Document{doc, doc.Clone(), fromYAML} {
		if got := string(same.JSON()); !strings.Contains(got, `"triggers":[{"id":"front","overlap":"queue","doorbell":{"door":"the front"}}]`) {
			t.Errorf("got %s", got)
		}
	}
}

func TestANewKindIsCheckedByItsOwnRulesAndTheCommonOnes(t *testing.T) {
	for fields, want := range map[string]string{
		`doorbell: {door: a}`: "",
		`doorbell: {}`:        "triggers[0].doorbell.door",
		`doorbell: {door: a}, rules: [{kind: days}]`:           "triggers[0].rules",
		`doorbell: {door: a}, jitter: 5s`:                      "triggers[0].jitter",
		`doorbell: {door: a}, overlap: never`:                  "triggers[0].overlap",
		`doorbell: {door: a}, next: [gone]`:                    "triggers[0].next",
		`doorbell: {door: a}, input: {type: json, value: "{"}`: "triggers[0].input.value",
	} {
		doc, err := flow.Parse([]byte(`{name: F, triggers: [{id: t, ` + fields + `}], steps: [{id: a, set: {a: "{{ $.trigger.b }}"}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		problems := flow.Validate(doc, flow.Env{})
		if want == "" && problems != nil || want != "" && (problems == nil || !strings.HasPrefix(problems[0].Path, want)) {
			t.Errorf("%s: got %v, want a problem at %q", fields, problems, want)
		}
	}
}

func TestANewKindIsShownWhereverTriggersAre(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "f", rung)
	viewer := site.As(auth.Viewer)
	for _, path := range []string{"/flows", "/flows/f", "/api/v1/flows", "/api/v1/flows/f"} {
		viewer.Get(path).Want(http.StatusOK, "When someone rings at the front").Lacks("No active rule")
	}
	viewer.Get("/timeline").Want(http.StatusOK).Lacks("No active rule")
	viewer.Get("/runs?source=doorbell").Want(http.StatusOK, ">Doorbell<")
	for _, path := range []string{"/api/v1/flow.schema.json", "/api/v1/openapi.json"} {
		viewer.Get(path).Want(http.StatusOK, "Start a run when a door is rung.", "Which door it hangs at.")
	}
	site.As(auth.Editor).Get("/flows/f/backfill").Want(http.StatusOK, "Nothing to backfill")
}

var pageState = regexp.MustCompile(`data-(node|tab|revision|base|watch)="([^"]*)"`)

func TestANewKindIsAddedEditedAndPublishedInTheEditor(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", `{name: F, steps: [{id: a, set: {a: 1}}]}`)
	editor := site.As(auth.Editor).HTMX()
	reply := editor.Get("/flows/f").Want(http.StatusOK, "Add trigger: Doorbell")
	post := func(pairs ...string) *webtest.Response {
		_, page, _ := strings.Cut(reply.Body, `id="flow-page"`)
		for _, match := range pageState.FindAllStringSubmatch(page, 5) {
			pairs = slices.Concat(pairs, []string{match[1], html.UnescapeString(match[2])})
		}
		reply = editor.Post("/flows/f/edit", pairs...)
		return reply
	}
	post("op", "add-trigger", "op.kind", "doorbell").Want(http.StatusOK, "Doorbell trigger", "ame the door")
	post("name", "Back", "doorbell.door", "the back", "overlap", "allow").Want(http.StatusOK, "When someone rings at the back")
	post("op", "review").Want(http.StatusOK, "Its runs cannot be foreseen.")

	stored, err := site.App.Flows.Flow(t.Context(), apptest.Admin, "f")
	if err != nil {
		t.Fatal(err)
	}
	if got := string(stored.Draft.JSON()); !strings.Contains(got, `{"id":"doorbell","name":"Back","overlap":"allow","doorbell":{"door":"the back"}}`) {
		t.Errorf("the draft is %s", got)
	}
}
