//go:build unix

package runner_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"belfry/internal/notify"
	"belfry/internal/runner"
)

// watchNotes returns a check that no record ever held any of some texts, even for a moment.
func (r *rig) watchNotes() (neverShown func(texts ...string)) {
	var mu sync.Mutex
	var noted strings.Builder
	r.onNote = func(record runner.Record) {
		mu.Lock()
		defer mu.Unlock()
		noted.Write(record.AppendJSON(nil))
	}
	return func(texts ...string) {
		r.Helper()
		for _, text := range texts {
			if before, after, found := strings.Cut(noted.String(), text); found {
				r.Errorf("stored: %s%s%.100s", before[max(len(before)-100, 0):], text, after)
			}
		}
	}
}

func (r *rig) reply(path, body string) {
	r.routes[path] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func TestAFetchedTokenIsMaskedWhereverItTravelsAndStillWorks(t *testing.T) {
	r := newRig(t, `
- {id: login, http: {method: POST, url: URL/login, body: "user=me&client_secret=typed-in-42"}, next: nap}
- {id: nap, wait: {for: 1h}, next: use}
- id: use
  http:
    url: URL/use/{{ $.steps.login.body.access_token }}
    headers: {Authorization: "Bearer {{ $.steps.login.body.access_token }}", X-Jar: "{{ $.steps.login.headers['set-cookie'] }}"}
  next: tell
- {id: tell, notify: {channel: ops, message: "{{ $.steps.login.body.access_token }} by {{ $.steps.login.body.sort_key }}"}, next: print}
- {id: print, command: {run: 'echo "refused $T"; exit 1', env: {T: "{{ $.steps.login.body.access_token }}"}}}`)
	neverShown := r.watchNotes()
	r.routes["/login"] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Set-Cookie", "sid=c00kie-value; Path=/; HttpOnly")
		_, _ = io.WriteString(w, `{"access_token": "t0ken-value", "token_type": "Bearer", "sort_key": "created", "next_page_token": "page-two"}`)
	}
	var got, sent string
	r.routes["/use/t0ken-value"] = func(w http.ResponseWriter, request *http.Request) {
		if got == "" {
			http.Error(w, "t0ken-value is not for c00kie-value", http.StatusForbidden)
		}
		got = request.Header.Get("Authorization") + " " + request.Header.Get("X-Jar")
	}
	r.config.Notify = func(_ context.Context, _ string, m notify.Message) error { sent = m.Text; return nil }
	r.expect(r.finish(runner.Orderly), runner.Failed, "use: 403")
	r.runner = nil
	r.expect(r.finish(runner.Resumed), runner.Failed, "print: exit code 1 (refused ***)")
	r.same(got, "Bearer t0ken-value sid=c00kie-value; Path=/; HttpOnly")
	r.same(sent, "*** by created")
	r.same(r.value("steps", "login", "body"), "map[access_token:*** next_page_token:page-two sort_key:created token_type:Bearer]")
	neverShown("t0ken-value", "c00kie-value", "typed-in-42")
}

func TestWhatALaterStepUsesAsACredentialIsMaskedFromTheStart(t *testing.T) {
	t.Setenv("PRINTED", "plain-printed")
	r := newRig(t, `
- {id: print, command: {run: 'echo $PRINTED; sleep 0.7'}, next: tidy}
- {id: tidy, set: {v: "{{ trim($.steps.print.stdout) }}"}, next: fetch}
- {id: fetch, http: {url: URL/fetch}, next: use}
- {id: use, http: {url: "URL/use?api_key={{ $.steps.fetch.body.data }}&n={{ $.steps.fetch.body.name }}", headers: {Authorization: "Bearer {{ $.steps.tidy.v }}"}}}`)
	neverShown := r.watchNotes()
	r.reply("/fetch", `{"data": "plain-fetched", "name": "plain-name"}`)
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(r.asked(), "fetch use?api_key=plain-fetched&n=plain-name")
	r.same(r.value("steps", "fetch", "body"), "map[data:*** name:plain-name]")
	neverShown("plain-printed", "plain-fetched")
}

func TestACredentialInALogIsMaskedWhileItGrowsAndInLaterSteps(t *testing.T) {
	t.Setenv("HELD", "it's-h3ld")
	r := newRig(t, `
- {id: a, command: {run: 'echo "{\"refresh_token\": \"$HELD\"}"; sleep 0.7'}, next: nap}
- {id: nap, wait: {for: 1h}, next: b}
- {id: b, command: {run: 'set -x; : "$HELD"', shell: bash}}`)
	neverShown := r.watchNotes()
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	r.same(r.records()[2].Log, "+ : '***'\n")
	neverShown("h3ld")
}

func TestASensitiveStepShowsNothingButHowItEnded(t *testing.T) {
	r := newRig(t, `
- {id: a, sensitive: true, http: {url: URL/patients}, next: each}
- {id: each, sensitive: true, for_each: $.steps.a.body, command: {run: 'echo "logged-line $N"', env: {N: "{{ $.item.name }}"}}, next: nap}
- {id: nap, wait: {for: 1h}, next: use}
- {id: use, http: {url: "URL/use/{{ $.steps.a.body[0].name }}"}, next: tell}
- {id: tell, sensitive: true, notify: {channel: ops, message: "{{ $.steps.a.body[0].name }} {{ $.secrets.K }}"}, next: odd}
- {id: odd, sensitive: true, wait: {for: "{{ 'quoted-' + 'value' }}"}, on_error: bad}
- {id: bad, sensitive: true, http: {url: URL/bad}}`)
	neverShown := r.watchNotes()
	r.secrets["K"] = "hunter2"
	r.reply("/patients", `[{"name": "Ada-Lovelace"}]`)
	r.routes["/bad"] = func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "said-in-error", http.StatusConflict) }
	var sent string
	r.config.Notify = func(_ context.Context, _ string, m notify.Message) error { sent = m.Text; return nil }
	r.expect(r.finish(runner.Orderly), runner.Failed, "bad: 409 Conflict")
	r.same(r.asked(), "patients use/Ada-Lovelace bad")
	r.same(sent, "Ada-Lovelace ***")
	neverShown("Ada-Lovelace", "patients", "logged-line", "said-in-error", "quoted-value")
}

func TestALoopStoresEachNewCredentialOnce(t *testing.T) {
	r := newRig(t, `
- {id: each, for_each: "1..200", http: {url: "URL/a?{{ $.item }}"}, next: nap}
- {id: nap, wait: {for: 1h}, next: use}
- {id: use, set: {v: "{{ map($.steps.each, split(.headers['set-cookie'], '=')[1]) | join('') }}"}}`)
	r.routes["/a"] = func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Set-Cookie", fmt.Sprintf("sid=c00kie-%s-", request.URL.RawQuery))
	}
	r.expect(r.finish(runner.Orderly), runner.Succeeded, "")
	r.same(r.value("steps", "use", "v"), "***")
	if last := r.snapshot()[200]; len(last) > 1000 {
		t.Errorf("the last item's record has %d bytes", len(last))
	}
}
