package web_test

import (
	"net/http"
	"strings"
	"testing"

	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestADraftThatThePageReplacesCanBeRestoredLater(t *testing.T) {
	for _, replace := range [][]string{{"op", "discard"}, {"op", "copy-version", "op.version", "1"}} {
		site := webtest.New(t)
		apptest.Publish(t, site.App, "f", editedFlow)
		apptest.Save(t, site.App, "f", editedFlow+"description: An afternoon's work")
		openEditor(site, auth.Editor, "").post(replace...).Want(http.StatusOK)
		if storedFlow(t, site).Differs {
			t.Fatalf("%v left the draft", replace)
		}
		site.As(auth.Viewer).Get("/flows/f/versions?node=draft-1").Want(http.StatusOK, "Replaced draft", "afternoon").Lacks("Restore draft")

		later := openEditor(site, auth.Editor, "/versions?node=draft-1")
		later.post("op", "restore-replaced", "op.draft", "1").Want(http.StatusOK)
		if got := storedFlow(t, site).Draft.Description; got != "An afternoon's work" {
			t.Errorf("after %v and restoring, the description is %q", replace, got)
		}
		for range 2 {
			later.post("op", "delete-replaced", "op.draft", "1").Want(http.StatusOK)
		}
		site.As(auth.Viewer).Get("/flows/f/versions").Want(http.StatusOK).Lacks("Replaced draft")
	}
}

func TestAFlowWithNoVersionShowsItsReplacedDraft(t *testing.T) {
	site := webtest.New(t)
	apptest.Save(t, site.App, "f", editedFlow)
	editor := site.As(auth.Editor)
	editor.Do(http.MethodPut, "/api/v1/flows/f", "application/yaml", strings.NewReader("name: Other")).Want(http.StatusOK)
	editor.Get("/flows/f/versions").Want(http.StatusOK, "Restore draft", "Edited")
}

func TestDiscardLeavesAChangeThatThePageHasNotSeen(t *testing.T) {
	site := webtest.New(t)
	apptest.Publish(t, site.App, "f", editedFlow)
	tab := openEditor(site, auth.Editor, "")
	apptest.Save(t, site.App, "f", editedFlow+"description: Theirs")
	tab.post("op", "discard").Want(http.StatusOK)
	if got := storedFlow(t, site).Draft.Description; got != "Theirs" {
		t.Errorf("the description is %q", got)
	}
}
