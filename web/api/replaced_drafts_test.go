package api_test

import (
	"fmt"
	"net/http"
	"testing"

	"belfry/internal/auth"
	"belfry/web/api"
)

func TestAReplacedDraftIsNamedAndCanBeRestored(t *testing.T) {
	c := newCaller(t)
	c.publish("hourly", hourly)
	c.call("PUT /flows/hourly", hourly+"description: Mine").Want(http.StatusOK).Lacks("replaced_draft")
	kept := decode[api.Flow](t, c.call("PUT /flows/hourly", hourly+"description: Theirs")).ReplacedDraft
	path := fmt.Sprint("/flows/hourly/replaced-drafts/", kept.ID)
	c.call("GET /flows/hourly/replaced-drafts", "").Want(http.StatusOK, `"source":"api"`).Lacks("Mine")
	c.as(auth.Viewer).call("GET "+path, "").Want(http.StatusOK, `"description":"Mine"`)
	c.with("If-Match", `"1"`).call("POST "+path+"/restore", "").Want(http.StatusPreconditionFailed)
	c.call("POST "+path+"/restore", "").Want(http.StatusOK, `"description":"Mine"`, `"replaced_draft"`, `"version":1`)
	c.call("POST "+path+"/restore", "").Want(http.StatusOK, `"description":"Mine"`).Lacks("replaced_draft")

	c.call("PUT /flows/other", hourly).Want(http.StatusOK)
	c.call(fmt.Sprint("GET /flows/other/replaced-drafts/", kept.ID), "").Want(http.StatusNotFound)
	c.call("DELETE "+path, "").Want(http.StatusNoContent)
	c.call("GET "+path, "").Want(http.StatusNotFound)
}

func TestOnlyAnAdminRestoresOrDeletesADraftWithACommand(t *testing.T) {
	c := newCaller(t)
	c.call("PUT /flows/a", "name: A\nsteps: [{id: x, command: {run: 'true'}}]").Want(http.StatusOK)
	path := fmt.Sprint("/flows/a/replaced-drafts/", decode[api.Flow](t, c.call("PUT /flows/a", hourly)).ReplacedDraft.ID)
	c.as(auth.Editor).call("POST "+path+"/restore", "").Want(http.StatusForbidden)
	c.as(auth.Editor).call("DELETE "+path, "").Want(http.StatusForbidden)
	if listed := decode[api.ReplacedDraftList](t, c.call("GET /flows/a/replaced-drafts", "")); len(listed.Drafts) != 1 {
		t.Errorf("the refusals left %d drafts", len(listed.Drafts))
	}
}
