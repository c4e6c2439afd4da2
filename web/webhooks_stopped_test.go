package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"belfry/internal/app/control"
	"belfry/internal/apptest"
	"belfry/internal/ledger"
	"belfry/web/webtest"
)

func (h hook) pauseTrigger() {
	h.must(h.App.Control.Pause(h.t.Context(), apptest.Admin, "f", "in", control.PauseRequest{}))
}

func (h hook) freezeAll() {
	sendJSON(h.admin, http.MethodPut, "/freezes/all", `{"until": "2199-01-01"}`).Want(200)
}

func (h hook) thaw() { sendJSON(h.admin, http.MethodDelete, "/freezes/all", "").Want(204) }

func (h hook) runPath(answer *webtest.Response) string { return fmt.Sprint("/runs/", h.idOf(answer)) }

// awaitRun waits until the API's account of an answer's run has some text.
func (h hook) awaitRun(answer *webtest.Response, text string) {
	h.t.Helper()
	apptest.Eventually(h.t, "the run has "+text, func() bool {
		return strings.Contains(h.admin.Get("/api/v1"+h.runPath(answer)).Body, text)
	})
}

func TestEveryViewSaysThatADeliveryWaitsForAPause(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", "$.trigger")
		h.must(h.App.Control.Pause(h.t.Context(), apptest.Admin, "f", "", control.PauseRequest{}))
		answer := postJSON(h.sender, url, "1").Want(202)
		for _, path := range []string{"/runs", h.runPath(answer), "/api/v1/runs", "/api/v1" + h.runPath(answer)} {
			h.admin.Get(path).Want(200, "the end of a pause")
		}
		h.admin.Get("/flows/f").Want(200, "1 delivery is queued", "Deliveries queue")
		h.admin.Get("/api/v1"+hookPath).Want(200, `"queued":1`)

		h.must(h.App.Control.Resume(h.t.Context(), apptest.Admin, "f", ""))
		h.wantSeen(answer, "1")
		h.admin.Get("/api/v1/runs").Want(200).Lacks(`"queued_for"`)
		h.admin.Get("/flows/f").Want(200).Lacks("is queued")
	})
}

func TestRemovingAPausedTriggerLeavesNoDeliveryWaitingForEver(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", "$.trigger")
		h.pauseTrigger()
		answer := postJSON(h.sender, url, "1").Want(202)
		h.publish("webhook: {}, name: Kept", "$.trigger")
		h.admin.Get("/api/v1"+h.runPath(answer)).Want(200, `"status":"queued"`)

		apptest.Publish(h.t, h.App, "f", strings.Replace(hookFlow("webhook: {}", "$.trigger"), "id: in", "id: other", 1))
		h.admin.Get("/api/v1"+h.runPath(answer)).Want(200, `"status":"canceled"`, "removed while paused")
		h.wantSeen(sendJSON(h.admin, http.MethodPost, h.runPath(answer)+"/rerun", "").Want(200), "1")
	})
}

func TestADeliveryThatCannotStartReplacesNoRunThatHasBegun(t *testing.T) {
	for name, stop := range map[string]func(hook){"pause": hook.pauseTrigger, "freeze": hook.freezeAll} {
		t.Run(name, func(t *testing.T) {
			eachHook(t, func(h hook) {
				apptest.Publish(h.t, h.App, "f", "name: Hook\ntriggers: [{id: in, webhook: {}, overlap: replace}]\nsteps: [{id: rest, wait: {for: 1h}}]")
				url := h.trigger().URL
				begun := postJSON(h.sender, url, "1").Want(202)
				h.awaitRun(begun, `"status":"waiting"`)
				stop(h)
				older := postJSON(h.sender, url, "2").Want(202)
				newest := postJSON(h.sender, url, "3").Want(202)
				h.admin.Get("/api/v1"+h.runPath(begun)).Want(200, `"status":"waiting"`).Lacks("Replaced")
				h.admin.Get("/api/v1"+h.runPath(older)).Want(200, `"status":"canceled"`, "Replaced")
				h.admin.Get("/api/v1"+h.runPath(newest)).Want(200, `"status":"queued"`)
			})
		})
	}
}

func TestAFreezeHoldsTheDeliveriesOfATrialWhoseDraftHasItsTag(t *testing.T) {
	eachHook(t, func(h hook) {
		apptest.Save(h.t, h.App, "f", "tags: [shop]\n"+hookFlow("webhook: {}", "$.trigger"))
		h.must(h.App.Flows.SetTrial(h.t.Context(), apptest.Admin, "f", true))
		sendJSON(h.admin, http.MethodPut, "/freezes/all", `{"until": "2199-01-01", "tags": ["shop"]}`).Want(200)
		answer := postJSON(h.sender, h.trigger().URL, "1").Want(202)
		h.awaitRun(answer, `"queued_for":"`+ledger.ForThaw)
		h.thaw()
		h.wantSeen(answer, "1")
	})
}

func TestTheTimelineShowsTheFreezeOfAWebhookBeforehand(t *testing.T) {
	served, editor, _ := withFreeze(t)
	const band = "The freeze close (Audit) lets nothing start"
	apptest.Publish(t, served.App, "hook", hookFlow("webhook: {}", "1"))
	editor.Get("/timeline?span=week").Want(200).Lacks(band)
	apptest.Publish(t, served.App, "hook", "tags: [finance]\n"+hookFlow("webhook: {}", "1"))
	editor.Get("/timeline?span=week").Want(200, band)
	editor.Get("/timeline?span=week&from=2027-03-08").Want(200).Lacks(band)
}
