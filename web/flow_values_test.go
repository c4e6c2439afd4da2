package web_test

import (
	"net/http"
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/web/webtest"
)

func TestEachBranchIsOfferedTheValuesThatItWillMeet(t *testing.T) {
	for name, list := range map[string]string{"after a success": "[1, 2]", "after a failure": "[1, 0]"} {
		t.Run(name, func(t *testing.T) {
			site := webtest.New(t)
			apptest.Publish(t, site.App, "f", `
name: Values
steps:
  - {id: each, for_each: "`+list+`", set: {share: "{{ 1 / $.item }}"}, next: [sum], on_error: [alarm]}
  - {id: sum, wait: {for: 0s}, on_error: [late]}
  - {id: alarm, set: {saw: "{{ $.steps.each.share }} {{ $.steps.each.error }}"}}
  - {id: late, set: {}}
`)
			run, err := site.App.Control.RunNow(t.Context(), apptest.Admin, "f", control.RunRequest{})
			if err != nil {
				t.Fatal(err)
			}
			apptest.Await(t, site.App, run.ID)
			viewer := site.As(auth.Viewer)
			offered := func(step string) *webtest.Response { return viewer.Get("/flows/f/values?node=step:" + step) }
			offered("alarm").Want(http.StatusOK, "$.steps.each.error", "$.steps.each.share").Lacks("$.steps.each[0]")
			offered("sum").Want(http.StatusOK, "$.steps.each").Lacks("$.steps.each.error", "$.steps.each.share")
			offered("late").Want(http.StatusOK, "$.steps.sum.error")
		})
	}
}
