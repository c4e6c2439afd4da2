package web_test

import (
	"fmt"
	"html"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"belfry/internal/app/authoring"
	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	waitstep "belfry/internal/step/wait"
	"belfry/web/webtest"
)

const editedFlow = `
name: Edited
triggers: [{id: t, rules: [{kind: days}]}]
steps:
  - {id: a, name: A, wait: {for: 1s}, next: [b]}
  - {id: b, name: B, wait: {for: 2s}}
`

// An editorTab is an open flow page. Like the page's script, it sends back the state that it last got.
type editorTab struct {
	client *webtest.Client
	state  []string
}

var pageState = regexp.MustCompile(`data-(node|tab|revision|base|watch)="([^"]*)"`)

func openEditor(site *webtest.Site, role auth.Role, suffix string) *editorTab {
	tab := &editorTab{client: site.As(role).HTMX()}
	tab.note(tab.client.Get("/flows/f" + suffix).Want(http.StatusOK))
	return tab
}

func (e *editorTab) note(reply *webtest.Response) *webtest.Response {
	if _, page, found := strings.Cut(reply.Body, `id="flow-page"`); found {
		e.state = nil
		for _, match := range pageState.FindAllStringSubmatch(page, 5) {
			e.state = append(e.state, match[1], html.UnescapeString(match[2]))
		}
	}
	return reply
}

func (e *editorTab) post(pairs ...string) *webtest.Response {
	return e.note(e.client.Post("/flows/f/edit", slices.Concat(pairs, e.state)...))
}

func storedFlow(t testing.TB, site *webtest.Site) authoring.Flow {
	t.Helper()
	f, err := site.App.Flows.Flow(t.Context(), apptest.Admin, "f")
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// flowChanges are the requests that change a flow or set it going.
var flowChanges = [][]string{
	{"op", "insert", "op.from", "step:a", "op.port", "next", "op.kind", "set"},
	{"op", "replace", "op.node", "step:a", "op.kind", "set"},
	{"op", "connect", "op.from", "step:a", "op.port", "on_error", "op.to", "b"},
	{"op", "disconnect", "op.from", "step:a", "op.port", "next", "op.to", "b"},
	{"op", "move", "op.node", "step:a", "op.from", "step:b", "op.port", "next"},
	{"op", "move-up", "op.node", "step:b"}, {"op", "move-down", "op.node", "step:a"},
	{"op", "duplicate", "op.node", "step:a"}, {"op", "delete", "op.node", "step:a"}, {"op", "add-trigger"},
	{"op", "rename", "op.node", "step:a", "op.id", "z"}, {"op", "restore", "op.document", "name: Other"},
	{"op", "disable-rule", "op.node", "trigger:t", "op.rule", "0"},
	{"op", "discard"}, {"op", "copy-version", "op.version", "1"}, {"op", "publish"},
	{"op", "run", "op.draft", "true"}, {"op", "run-as", "op.at", "2030-01-01T00:00"},
}

func replacesOrRunsTheDraft(request []string) bool {
	return slices.Contains([]string{"restore", "discard", "copy-version", "publish", "run", "run-as"}, request[1])
}

func TestADraftThatSomeoneElseHasChangedIsNotReplacedOrRunUnseen(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "f", editedFlow)
	for i, request := range flowChanges {
		if !replacesOrRunsTheDraft(request) {
			continue
		}
		tab := openEditor(site, auth.Editor, "")
		theirs := apptest.Save(t, site.App, "f", fmt.Sprint(editedFlow, "description: d", i))
		tab.post(request...).Want(http.StatusOK, `data-foreign="true"`, `data-watch="0"`)
		if now := storedFlow(t, site); now.Revision != theirs.Revision || now.LiveNumber != 1 {
			t.Errorf("%v went ahead", request)
		}
	}
}

func TestEditingALiveRuleAsYAMLKeepsItsPhase(t *testing.T) {
	site := webtest.New(t)
	text := func(rest string) string {
		return strings.Replace(editedFlow, "{kind: days}", "{kind: weeks, every: 2, weekdays: [fri], "+rest+"}", 1)
	}
	from := func() string { return storedFlow(t, site).Draft.Triggers[0].Rules[0].From }
	apptest.Publish(t, site.App, "f", text(`time: "09:00"`))
	tab := openEditor(site, auth.Editor, "/yaml")
	for _, typed := range []string{`time: "09:"`, `time: "09:3"`, `time: "09:30"`, `time: "09:30"`} {
		reply := tab.post("yaml", text(typed))
		if reply.Want(http.StatusOK, "<code>from: "+from()); from() == "" {
			t.Errorf("%s lost the anchor", typed)
		}
	}
	for typed, want := range map[string]string{`time: "09:30", from: 2031-01-03`: "2031-01-03", `time: "09:00"`: ""} {
		if tab.post("yaml", text(typed)).Want(http.StatusOK).Lacks("is saved with"); from() != want {
			t.Errorf("%s has from %q", typed, from())
		}
	}

	apptest.Save(t, site.App, "f", text(`time: "09:30"`))
	if openEditor(site, auth.Editor, "/yaml").post("yaml", text(`time: "09:30"`)+"description: d"); from() != "" {
		t.Error("an edit elsewhere put back a start date that was removed")
	}
}

func TestThoseWhoMayOnlyReadChangeNothing(t *testing.T) {
	for role, document := range map[auth.Role]string{
		auth.Viewer: editedFlow,
		auth.Editor: strings.Replace(editedFlow, "wait: {for: 2s}", "command: {run: 'true'}", 1),
	} {
		site := webtest.New(t)
		apptest.Publish(t, site.App, "f", document)
		before := storedFlow(t, site)
		tab := openEditor(site, role, "?node=step:a")
		tab.post("name", "Typed", "wait.for", "9s").Want(http.StatusOK, "Read only", `<fieldset class="panel-main" disabled`).Lacks("Typed", `class="plus"`, "Publish…")
		refused := append(slices.Clone(flowChanges),
			[]string{"op", "trial", "op.on", "true"}, []string{"op", "activate", "op.version", "1"}, []string{"op", "delete-flow"}, []string{"op", "duplicate-flow"})
		for _, request := range refused {
			tab.post(request...).Want(http.StatusForbidden)
		}
		openEditor(site, role, "/yaml").post("yaml", "name: Typed").Want(http.StatusOK).Lacks("Typed")
		if !reflect.DeepEqual(storedFlow(t, site).Head, before.Head) {
			t.Errorf("the %s changed the flow", role)
		}
	}
}

func TestAPanelIsMergedUnlessItsOwnSubjectHasChanged(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	first, second, same := openEditor(site, auth.Editor, "?node=step:a"), openEditor(site, auth.Editor, "?node=step:b"), openEditor(site, auth.Editor, "?node=step:a")
	yaml := openEditor(site, auth.Editor, "/yaml")
	first.post("name", "A", "wait.for", "5m").Want(http.StatusOK)
	second.post("name", "B", "wait.for", "6m").Want(http.StatusOK, "For 5m", "For 6m")
	same.post("name", "A", "wait.for", "7m").Want(http.StatusConflict, "− 5m", "+ 7m", "Keep mine")
	yaml.post("yaml", editedWith("2s", "3s")).Want(http.StatusConflict, "− 6m")
	// A save whose reply was lost is sent again.
	same.post("name", "A", "wait.for", "5m").Want(http.StatusOK)
	second.post("op", "delete", "op.node", "step:a").Want(http.StatusOK)
	first.post("name", "A", "wait.for", "8m").Want(http.StatusConflict, "renamed or deleted").Lacks("Keep mine")
	if steps := storedFlow(t, site).Draft.Steps; len(steps) != 1 || steps[0].Spec.(*waitstep.Wait).For != "6m" {
		t.Errorf("got %+v", steps)
	}
}

func TestALiveStepKeepsItsIDWhenItIsRenamed(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "?node=step:b")
	tab.post("name", "Hold on", "wait.for", "2s").Want(http.StatusOK, `data-node="step:hold_on"`)
	tab.post("op", "publish").Want(http.StatusOK, "v1 live")
	tab.post("name", "Pause", "wait.for", "2s").Want(http.StatusOK, `data-node="step:hold_on"`, "Draft has 1 change")
}

func TestTextThatCannotBeSavedIsShownAgain(t *testing.T) {
	site := webtest.New(t)
	before := apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "/yaml")
	for text, why := range map[string]string{
		"name: [":                       "line 1",
		"name: A\ncolour: </textarea>":  "line 2",
		"steps: [{command: {run: ls}}]": "Only an admin",
		"":                              "empty",
	} {
		tab.post("yaml", text).Want(http.StatusOK, why, "\n"+text+"</textarea>", `data-unsaved="true"`)
	}
	if storedFlow(t, site).Revision != before.Revision {
		t.Error("the draft changed")
	}
}

func TestEveryNodeOfABrokenDraftCanBeOpenedAndActedOn(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", `
name: "<b>x</b>"
triggers: [{timezone: Nowhere}, {id: t, next: [RESOLVE_ERROR, gone], rules: [{kind: odd}]}, {id: t}]
steps:
  - {id: a, name: "<b>x</b>", next: [a, b]}
  - {id: a, condition: {}, next: [b]}
  - {id: b, placeholder: {was: "<b>x</b>"}, http: {url: "<b>x</b>"}, on_error: [a]}
  - {set: {}}
`)
	nodes := []string{"trigger#0", "trigger:t", "trigger#2", "step:a", "step#1", "step:b", "step#3", "flow", "none", "start", "step:gone"}
	operations := []string{"show", "ask-insert", "ask-rename", "ask-run", "problems", "review", "move-up", "move-down", "move", "connect", "insert", "duplicate", "rename", "replace", "delete"}
	tab := openEditor(site, auth.Admin, "")
	for _, operation := range operations {
		for _, node := range nodes {
			reply := tab.post("op", operation, "op.node", node, "op.from", node, "op.port", "next", "op.to", "b", "op.kind", "condition", "op.id", "b2")
			if reply.Status != http.StatusUnprocessableEntity {
				reply.Want(http.StatusOK).Lacks("<b>")
			}
			if values := tab.client.Get("/flows/f/values?node=" + strings.ReplaceAll(node, "#", "%23")); values.Status != http.StatusNoContent {
				values.Want(http.StatusOK).Lacks("<b>")
			}
		}
	}
}

func TestThePickerShowsTheLatestRunsValuesButNoSecret(t *testing.T) {
	site := webtest.New(t)
	if err := site.App.Settings.PutSecret(t.Context(), apptest.Admin, "TOKEN", "hunter2-hunter2"); err != nil {
		t.Fatal(err)
	}
	apptest.Publish(t, site.App, "f", `
name: Values
steps:
  - {id: a, set: {token: "{{ $.secrets.TOKEN }}", list: [{odd name: 41}]}, next: [b]}
  - {id: b, set: {later: 1}}
`)
	run, err := site.App.Control.RunNow(t.Context(), apptest.Admin, "f", control.RunRequest{})
	if err != nil {
		t.Fatal(err)
	}
	apptest.Await(t, site.App, run.ID)
	viewer := site.As(auth.Viewer)
	viewer.Get("/flows/f/values?node=step:b").Want(http.StatusOK, `$.steps.a.list[0]["odd name"]`, ">41<").Lacks("hunter2", "$.secrets.TOKEN")
	site.As(auth.Admin).Get("/flows/f/values?node=step:b").Want(http.StatusOK, "$.secrets.TOKEN").Lacks("hunter2")
	viewer.Get("/flows/f/values?node=step:a").Want(http.StatusOK, `"odd name": 41`).Lacks("hunter2", "$.steps.b")
}

func TestVersionsArePaged(t *testing.T) {
	site := webtest.New(t)
	for i := range 22 {
		apptest.Publish(t, site.App, "f", fmt.Sprint(editedFlow, "description: take ", i+1))
	}
	viewer := site.As(auth.Viewer)
	viewer.Get("/flows/f/versions?node=3").Want(http.StatusOK, "− take 2", "+ take 3", "Older versions").Lacks("Newer versions", "Activate")
	viewer.Get("/flows/f/versions?node=2").Want(http.StatusOK, "− take 1", "Newer versions").Lacks("Older versions")
	viewer.Get("/flows/f/versions?node=99").Want(http.StatusOK, "Version 22")
}

// BenchmarkEditorAt200Steps times whole requests over loopback, with the draft's commit and gzip.
func BenchmarkEditorAt200Steps(b *testing.B) {
	document := "name: Large\ntriggers: [{id: t, rules: [{kind: days}]}]\nsteps:\n"
	for i := range 199 {
		document += fmt.Sprintf("  - {id: s%d, name: Step %[1]d, http: {url: 'http://127.0.0.1/%[1]d?at={{ $.fire.scheduledAt }}'}, next: [s%d]}\n", i, i+1)
	}
	document += "  - {id: s199, set: {}}\n"
	for name, request := range map[string]func(i int) []string{
		"type": func(i int) []string {
			return []string{"name", "Step 100", "http.url", fmt.Sprint("http://127.0.0.1/", i)}
		},
		"move": func(i int) []string {
			return []string{"op", []string{"move-up", "move-down"}[i%2], "op.node", "step:s100"}
		},
		"rename": func(i int) []string {
			return []string{"op", "rename", "op.node", fmt.Sprint("step:s", 199+i), "op.id", fmt.Sprint("s", 200+i)}
		},
		"select": func(i int) []string { return []string{"op", "show", "op.node", fmt.Sprint("step:s", i%200)} },
	} {
		b.Run(name, func(b *testing.B) {
			site := webtest.New(b)
			apptest.Publish(b, site.App, "f", document)
			tab := openEditor(site, auth.Admin, "?node=step:s100")
			for i := 0; b.Loop(); i++ {
				tab.post(request(i)...).Want(http.StatusOK)
			}
		})
	}
}
