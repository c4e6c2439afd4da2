package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func conflictKey(reply *webtest.Response) string {
	return regexp.MustCompile(`data-conflict="([0-9a-f]+)"`).FindStringSubmatch(reply.Want(http.StatusConflict).Body)[1]
}

func editedWith(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(editedFlow) }

func wantDraft(t *testing.T, site *webtest.Site, texts ...string) {
	t.Helper()
	draft := string(storedFlow(t, site).Draft.YAML())
	for _, text := range texts {
		if !strings.Contains(draft, text) {
			t.Fatalf("no %q in\n%s", text, draft)
		}
	}
}

func TestYAMLThatLacksOthersChangesNeverUndoesThem(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "/yaml")
	apptest.Save(t, site.App, "f", editedWith("2s", "6m"))
	tab.post("yaml", editedFlow+"tags: [").Want(http.StatusOK, "Not saved until", "− 2s", "+ 6m")
	for _, typed := range []string{"3s", "4s"} {
		tab.post("yaml", editedWith("1s", typed)).Want(http.StatusOK, "+ 6m", "Show them in the text")
		wantDraft(t, site, typed, "6m")
	}
	tab.post("op", "reload", "panel", "", "yaml", editedWith("1s", "4s")).Want(http.StatusOK, "for: 6m").Lacks("changed elsewhere")
}

func TestAChoiceHoldsOnlyForTheConflictThatWasShown(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "/yaml")
	mine := editedWith("1s", "7m", "Edited", "Mine")
	apptest.Save(t, site.App, "f", editedWith("1s", "5m"))
	seen := conflictKey(tab.post("yaml", mine))
	apptest.Save(t, site.App, "f", editedWith("1s", "6m"))
	seen = conflictKey(tab.post("yaml", mine, "resolve", seen).Want(http.StatusConflict, "+ 6m"))
	apptest.Save(t, site.App, "f", editedWith("1s", "6m", "2s", "9m"))
	tab.post("yaml", mine, "resolve", seen).Want(http.StatusOK)
	wantDraft(t, site, "7m", "9m", "Mine")

	apptest.Save(t, site.App, "f", editedWith("1s", "8m", "2s", "9m", "Edited", "Mine"))
	tab.post("yaml", editedWith("1s", "1h", "Edited", "Again"), "resolve", "theirs").Want(http.StatusOK, "for: 8m")
	wantDraft(t, site, "8m", "9m", "Again")
}

func TestADecidedConflictDoesNotReturnAsTypingGoesOn(t *testing.T) {
	for suffix, typing := range map[string]func(wait string) []string{
		"/yaml":        func(wait string) []string { return []string{"yaml", editedWith("1s", wait)} },
		"?node=step:a": func(wait string) []string { return []string{"name", "A", "wait.for", wait} },
	} {
		site := webtest.New(t)
		apptest.Save(t, site.App, "f", editedFlow)
		tab := openEditor(site, auth.Editor, suffix)
		apptest.Save(t, site.App, "f", editedWith("1s}", "5m}, timeout: 9m"))
		key := conflictKey(tab.post(typing("7m")...))
		tab.post(append(typing("7m"), "resolve", key)...).Want(http.StatusOK, "9m")
		// A form now shows their timeout, and sends it back.
		tab.post(append(typing("7m30s"), "timeout", "9m")...).Want(http.StatusOK)
		wantDraft(t, site, "7m30s", "9m")
	}
}

func TestAStepThatWasDeletedCanBePutBack(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "?node=step:b")
	openEditor(site, auth.Editor, "").post("op", "delete", "op.node", "step:b").Want(http.StatusOK)
	key := conflictKey(tab.post("name", "B", "wait.for", "8m").Want(http.StatusConflict, "Put mine back"))
	tab.post("name", "B", "wait.for", "8m", "resolve", key).Want(http.StatusOK, `data-node="step:b"`)
	wantDraft(t, site, "8m")
}

func TestTheCanvasWorksWhileSomeoneTypesInAnotherPart(t *testing.T) {
	site := webtest.New(t)
	for _, request := range flowChanges {
		if replacesOrRunsTheDraft(request) {
			continue
		}
		apptest.Save(t, site.App, "f", editedFlow)
		openEditor(site, auth.Editor, "").post(request...).Want(http.StatusOK)
		want := storedFlow(t, site).Draft
		want.Description = "Theirs"

		apptest.Save(t, site.App, "f", editedFlow)
		tab := openEditor(site, auth.Editor, "")
		unanswered := *tab
		apptest.Save(t, site.App, "f", editedFlow+"description: Theirs")
		tab.post(request...).Want(http.StatusOK, `data-foreign="true"`)
		unanswered.post(request...).Want(http.StatusOK)
		if got := storedFlow(t, site).Draft; !got.Equal(want) {
			t.Errorf("%v gave\n%s", request, got.YAML())
		}
	}
}

func TestTheCanvasLeavesAloneWhatSomeoneElseHasJustChanged(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "")
	theirs := apptest.Save(t, site.App, "f", editedWith("2s", "6m"))
	tab.post("op", "delete", "op.node", "step:b").Want(http.StatusOK, "For 6m")
	if storedFlow(t, site).Revision != theirs.Revision {
		t.Error("the step was deleted with their edit")
	}
}
