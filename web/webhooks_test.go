package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"belfry/internal/app"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/trigger/webhook"
	"belfry/web/api"
	"belfry/web/site"
	"belfry/web/webtest"
)

// A hook is the flow "f", whose trigger "in" is a webhook.
type hook struct {
	*webtest.Site
	t             *testing.T
	admin, sender *webtest.Client
}

func hookFlow(trigger, seen string) string {
	return fmt.Sprintf("name: Hook\ntriggers: [{id: in, %s}]\nsteps: [{id: note, set: {seen: '{{ %s }}'}}]", trigger, seen)
}

func eachHook(t *testing.T, test func(hook)) {
	apptest.Each(t, func(t *testing.T, a *app.App) { test(hookOn(t, a)) })
}

func hookOn(t *testing.T, a *app.App) hook {
	served := webtest.Serve(t, a, site.Config{})
	return hook{Site: served, t: t, admin: served.As(auth.Admin), sender: served.Stranger()}
}

const hookPath = "/flows/f/triggers/in"

func (h hook) trigger() api.TriggerDetails {
	return decoded[api.TriggerDetails](h.t, h.admin.Get("/api/v1"+hookPath).Want(200))
}

// publish returns the address.
func (h hook) publish(trigger, seen string) string {
	apptest.Publish(h.t, h.App, "f", hookFlow(trigger, seen))
	return h.trigger().URL
}

func postJSON(client *webtest.Client, url, body string) *webtest.Response {
	return client.Do(http.MethodPost, url, "application/json", strings.NewReader(body))
}

func (h hook) idOf(answer *webtest.Response) int64 {
	h.t.Helper()
	var run struct{ ID int64 }
	h.must(json.Unmarshal([]byte(answer.Body), &run))
	return run.ID
}

// wantSeen compares the output of the one step of an answer's run.
func (h hook) wantSeen(answer *webtest.Response, want string) history.Run {
	h.t.Helper()
	run := apptest.Await(h.t, h.App, h.idOf(answer))
	if run.Status != ledger.Succeeded || string(run.Records[0].Output) != `{"seen":`+want+`}` {
		h.t.Fatalf("the run is %s (%s), with %s; want %s", run.Status, run.Reason, run.Records[0].Output, want)
	}
	return run
}

func (h hook) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

func TestADeliveryIsDataForItsRunAndItsRerun(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", `[$.trigger.note, $.request.query.shop, $.request.headers["X-Event"]]`)
		sender := h.sender.With("X-Event", "paid").With("Origin", "https://shop.example")
		const want = `["{{ $.secrets.KEY }}","eu","paid"]`
		run := h.wantSeen(postJSON(sender, url+"?shop=eu", `{"note": "{{ $.secrets.KEY }}"}`).Want(202), want)
		h.admin.Get(fmt.Sprint("/api/v1/runs/", run.ID)).Want(200, `"source":"webhook"`, `"delivery":{"body":{"note"`)
		h.wantSeen(sendJSON(h.admin, http.MethodPost, fmt.Sprintf("/runs/%d/rerun", run.ID), "").Want(200), want)
	})
}

func TestABodyMayHaveOneMebibyte(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", "len($.trigger)")
		send := func(size int) *webtest.Response {
			return h.sender.Do(http.MethodPost, url, "text/plain", strings.NewReader(strings.Repeat("x", size)))
		}
		h.wantSeen(send(webhook.MaxBody).Want(202), "1048576")
		send(webhook.MaxBody+1).Want(413, "1 MiB")
	})
}

func TestRedeliveriesStartNothingEvenAtTheSameMoment(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", "$.trigger")
		ids := make([]int64, 8)
		var senders sync.WaitGroup
		for i := range ids {
			senders.Go(func() { ids[i] = h.idOf(postJSON(h.sender.With("Idempotency-Key", fmt.Sprint(i%2)), url, "1")) })
		}
		senders.Wait()
		h.publish("webhook: {}", "[$.trigger]")
		again := postJSON(h.sender.With("Idempotency-Key", "0"), url, "1").Want(202, `"duplicate":true`)
		runs := strings.Count(h.admin.Get("/api/v1/runs").Body, `"source"`)
		if runs != 2 || ids[0] == ids[1] || ids[6] != ids[0] || ids[7] != ids[1] || h.idOf(again) != ids[0] {
			h.t.Errorf("there are %d runs, and the answers were %v and %s", runs, ids, again.Body)
		}
	})
}

func TestCredentialsInARequestReachTheRunAndNoRecord(t *testing.T) {
	h := hookOn(t, apptest.New(t))
	const token = "glpat4f9c2b7e1d8a6"
	url := h.publish("webhook: {}", `[$.request.headers["x-gitlab-token"] == "glpat" + "4f9c2b7e1d8a6", $.request.headers["x-gitlab-token"], $.request.headers.cookie ?? 0]`)
	sender := h.sender.With("X-Gitlab-Token", token).With("Cookie", "session=c00k1e-value").With("X-Original-Uri", url)
	run := h.wantSeen(postJSON(sender, url+"?api_key=qu3ry-s3cret", `{"password": "b0dy-s3cret", "hook": "`+url+`"}`).Want(202), `[true,"***",0]`)
	hidden := []string{token, "c00k1e", "qu3ry-s3cret", "b0dy-s3cret", url}
	for _, path := range []string{fmt.Sprint("/runs/", run.ID), fmt.Sprint("/api/v1/runs/", run.ID), "/flows/f/values?node=step:note"} {
		h.As(auth.Viewer).Get(path).Want(200, "x-gitlab-token").Lacks(hidden...)
	}
	if strings.Contains(run.Request, token) {
		t.Errorf("the request is stored as %s", run.Request)
	}
}

func TestNoPartOfADeliveryShowsAViewerTheAddress(t *testing.T) {
	h := hookOn(t, apptest.New(t))
	url := h.publish("webhook: {}", "[$.trigger, $.request]")
	origin, token, _ := strings.Cut(url, webhook.Root)
	spellings := []string{token, strings.ToUpper(token)}
	for _, used := range spellings {
		for _, repeated := range spellings {
			answer := postJSON(h.sender.With("X-Original-Uri", repeated), origin+webhook.Root+used+"?back="+repeated, `{"hook": "`+repeated+`"}`).Want(202)
			apptest.Await(t, h.App, h.idOf(answer))
			h.As(auth.Viewer).Get("/api/v1"+h.runPath(answer)).Want(200, `"back":"***"`).Lacks(spellings...)
		}
	}
}

func TestADeeplyNestedDeliveryMakesNoHugePage(t *testing.T) {
	h := hookOn(t, apptest.New(t))
	url := h.publish("webhook: {}", "1")
	answer := postJSON(h.sender, url, strings.Repeat("[", 3000)+strings.Repeat("]", 3000)).Want(202)
	if page := h.admin.Get(h.runPath(answer)).Want(200).Body; len(page) > 100_000 {
		t.Errorf("the run's page has %d bytes", len(page))
	}
}

func TestAnAddressLastsUntilItIsReplacedAndIsKeptFromViewersAndCopies(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}", "1")
		if again := h.publish("webhook: {}, name: Orders", "2"); again != url || !strings.HasPrefix(url, h.URL+"/hooks/") {
			h.t.Fatalf("the address was %s, and is %s", url, again)
		}
		viewer := h.As(auth.Viewer)
		viewer.Get("/api/v1" + hookPath).Want(200).Lacks("/hooks/")
		viewer.Get("/flows/f").Want(200, "The address is a secret").Lacks("/hooks/")
		h.As(auth.Editor).Get("/flows/f").Want(200, "curl '"+url+"'")
		h.admin.Get("/flows/f/yaml").Want(200).Lacks("/hooks/")
		copied := h.admin.HTMX().Post("/flows/f/edit", "op", "duplicate-flow").Want(204).Location()
		h.admin.Get(copied).Want(200, "/hooks/").Lacks(url)

		rotated := decoded[api.TriggerDetails](h.t, sendJSON(h.admin, http.MethodPost, hookPath+"/rotate", "").Want(200)).URL
		postJSON(h.sender, url, "{}").Want(404, "replaced")
		postJSON(h.sender, rotated, "{}").Want(202)
		h.admin.Get("/api/v1/audit").Want(200, "rotated address").Lacks("/hooks/")
		sendJSON(h.admin, http.MethodDelete, "/flows/f", "").Want(204)
		h.publish("webhook: {}", "1")
		postJSON(h.sender, rotated, "{}").Want(404)
	})
}

func TestAnEditorGetsNeitherAClosedSecretNorTheAddressOfAnAdminsFlow(t *testing.T) {
	h := hookOn(t, apptest.New(t))
	editor := h.As(auth.Editor)
	signed := hookFlow("webhook: {verify: github, secret: KEY}", "1")
	sendJSON(editor, http.MethodPut, "/flows/f", signed).Want(200)
	sendJSON(editor, http.MethodPost, hookPath+"/sample", "").Want(200)
	url := h.trigger().URL
	// The editor named it before it existed.
	h.must(h.App.Settings.PutSecret(t.Context(), apptest.Admin, "KEY", "closed"))
	postJSON(h.sender, url, "{}").Want(503).Lacks("KEY")
	h.admin.Get("/api/v1"+hookPath).Want(200, "KEY is not open to editors")
	sendJSON(editor, http.MethodPut, "/flows/other", signed).Want(403, "KEY")
	editor.Get("/api/v1" + hookPath).Want(200).Lacks("/hooks/")
	sendJSON(editor, http.MethodPost, hookPath+"/rotate", "").Want(403)

	h.must(h.App.Settings.SaveSecret(t.Context(), apptest.Admin, settings.SecretChange{Name: "KEY", Editors: new(true)}))
	postJSON(h.sender, url, "{}").Want(401)
}

func TestThePanelsCommandsPassEachSignatureCheck(t *testing.T) {
	for _, program := range []string{"curl", "openssl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	h := hookOn(t, apptest.New(t))
	const secret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	h.must(h.App.Settings.PutSecret(t.Context(), apptest.Admin, "KEY", secret))
	for _, verify := range []string{"github", "stripe", "standard"} {
		url := h.publish("webhook: {secret: KEY, verify: "+verify+"}", "$.trigger.hello")
		for value, want := range map[string]string{secret: `{"id":`, "whsec_b3RoZXI=": "does not match"} {
			script := "SECRET=" + value + "\n" + (&webhook.Webhook{Verify: verify}).Example(url)
			if said, err := exec.CommandContext(t.Context(), "sh", "-c", script).Output(); !strings.Contains(string(said), want) {
				t.Errorf("%s with %s: %s, %v", verify, value, said, err)
			}
		}
	}
}

func TestRefusalsAreCountedByCauseOnTheTrigger(t *testing.T) {
	eachHook(t, func(h hook) {
		h.must(h.App.Settings.PutSecret(h.t.Context(), apptest.Admin, "KEY", "value"))
		url := h.publish("webhook: {verify: github, secret: KEY}", "1")
		for _, count := range []int64{20, 40} {
			for range 20 {
				postJSON(h.sender.With("X-GitHub-Event", "ping"), url, "{}").Want(401, "X-Hub-Signature-256")
			}
			if refusals := h.trigger().Refusals; len(refusals) != 1 || refusals[0].Count != count {
				h.t.Errorf("the refusals are %+v", refusals)
			}
		}
		h.admin.Get("/flows/f").Want(200, "401 × 40")
		h.admin.Get("/api/v1/runs").Want(200, `"runs":[]`)
	})
}

func TestASampleIsCaughtBeforePublishingAndFeedsTheDraft(t *testing.T) {
	eachHook(t, func(h hook) {
		apptest.Save(h.t, h.App, "f", hookFlow("webhook: {}", "$.trigger.order"))
		url := h.trigger().URL
		postJSON(h.sender, url, `{"order": 1}`).Want(404, "not published")
		h.admin.HTMX().Post("/flows/f/edit", "op", "catch-sample", "op.trigger", "in").Want(200, "Waiting for a delivery")
		postJSON(h.sender.With("X-GitHub-Event", "ping"), url, `{"zen": 1}`).Want(200, "ping")
		postJSON(h.sender, url, `{"order": 2}`).Want(200, "sample").Lacks(`"id"`)
		postJSON(h.sender, url, `{"order": 3}`).Want(404)
		h.admin.Get("/flows/f/values?node=step:note").Want(200, "$.trigger.order", "$.request.headers")
		h.wantSeen(sendJSON(h.admin, http.MethodPost, "/flows/f/run", `{"draft": true}`).Want(200), "2")

		h.must(h.App.Flows.SetTrial(h.t.Context(), apptest.Admin, "f", true))
		keyed := h.sender.With("webhook-id", "same")
		if run := h.wantSeen(postJSON(keyed, url, `{"order": 4}`).Want(202), "4"); run.Source != ledger.Trial || run.Version != 0 {
			h.t.Errorf("on trial the run is of the source %s and version %d", run.Source, run.Version)
		}

		h.publish("webhook: {}", "$.trigger.order")
		sendJSON(h.admin, http.MethodPost, hookPath+"/sample", "").Want(200, "listening_until")
		h.wantSeen(postJSON(keyed, url, `{"order": 5}`).Want(202), "5")
		h.admin.Get("/api/v1"+hookPath).Want(200, `"sample":{"body":{"order":5}`).Lacks("listening_until")
		sendJSON(h.admin, http.MethodDelete, hookPath+"/sample", "").Want(200).Lacks(`"sample"`)
	})
}

func TestDeliveriesQueueDuringAPauseUpToTheLimit(t *testing.T) {
	h := hookOn(t, apptest.New(t))
	url := h.publish("webhook: {}", "$.trigger")
	h.pauseTrigger()
	first := postJSON(h.sender.With("Idempotency-Key", "first"), url, "1").Want(202)
	var senders sync.WaitGroup
	for range 27 {
		senders.Go(func() {
			for range 37 {
				postJSON(h.sender, url, "2").Want(202)
			}
		})
	}
	senders.Wait()
	late := h.sender.With("Idempotency-Key", "late")
	if refused := postJSON(late, url, "3").Want(429, "1,000"); refused.Header.Get("Retry-After") == "" {
		t.Error("the sender is not told when to try again")
	}
	postJSON(h.sender.With("Idempotency-Key", "first"), url, "1").Want(202, "duplicate")
	h.admin.Get("/api/v1/runs?status=succeeded").Want(200, `"runs":[]`)
	h.must(h.App.Control.Resume(t.Context(), apptest.Admin, "f", "in"))
	h.wantSeen(first, "1")
	h.wantSeen(postJSON(late, url, "3").Want(202), "3")
}

func TestAFreezeLosesNoDeliveryToOverlap(t *testing.T) {
	eachHook(t, func(h hook) {
		url := h.publish("webhook: {}, overlap: skip", "$.trigger")
		h.freezeAll()
		first := postJSON(h.sender, url, "1").Want(202)
		second := postJSON(h.sender, url, "2").Want(202)
		apptest.Eventually(h.t, "the first waits for the thaw", func() bool { return strings.Contains(h.admin.Get("/api/v1/runs").Body, ledger.ForThaw) })
		h.thaw()
		if earlier, later := h.wantSeen(first, "1"), h.wantSeen(second, "2"); later.StartedAt < earlier.FinishedAt {
			h.t.Error("they overlapped")
		}
	})
}
