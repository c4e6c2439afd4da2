package runner_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"belfry/internal/capacity"
	"belfry/internal/notify"
	"belfry/internal/runner"
)

func TestALargeAnswerIsWholeAndHeldOnlyUntilItsLastReaderBegins(t *testing.T) {
	answer := `{"items":[` + strings.Repeat(`{"id":1},`, 20_000) + `{"id":7}]}`
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, dir := range map[string]string{"with a spool": t.TempDir(), "with a spool that fails": notAFolder} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `
- {id: fetch, http: {url: URL/large}, next: between}
- {id: between, http: {url: URL/held}, next: use}
- {id: use, http: {url: "URL/held?last={{ $.steps.fetch.body.items[-1].id }}"}}`)
			r.config.Spool = capacity.NewSpool(dir)
			r.runner = runner.New(r.config)
			var held []bool
			r.routes["/large"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }
			r.routes["/held"] = func(http.ResponseWriter, *http.Request) { held = append(held, r.runner.MemoryUsed() > len(answer)) }
			r.expect(r.run(runner.Orderly), runner.Succeeded, "")
			left, _ := os.ReadDir(dir)
			r.same(fmt.Sprint(r.hits, held, r.runner.MemoryUsed(), len(left)), "[large held held?last=7] [true false] 0 0")
		})
	}
}

func TestWhatARunWasGivenCountsIfItIsLargeAndAStepReadsIt(t *testing.T) {
	large := `{"text":"` + strings.Repeat("x", 100_000) + `"}`
	for read, want := range map[string]string{"values($.trigger)[0]": "100000] true", "$.inputs.text": "100000] true", "'abc'": "3] false"} {
		r := newRig(t, `inputs: [{name: text}]
steps: [{id: use, http: {url: "URL/held?size={{ len(`+read+`) }}"}}]`)
		r.job.UnreadInput = &runner.UnreadInput{Bytes: len(large), Read: func(context.Context) (string, string, error) { return large, large, nil }}
		var held bool
		r.routes["/held"] = func(http.ResponseWriter, *http.Request) { held = r.runner.MemoryUsed() > len(large) }
		r.expect(r.run(runner.Orderly), runner.Succeeded, "")
		r.same(fmt.Sprint(r.hits, held), "[held?size="+want)
	}
}

func TestALargeAnswerThatBreaksOffIsAFailure(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/cut}}]`)
	r.config.Spool = capacity.NewSpool(t.TempDir())
	r.routes["/cut"] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "900000")
		_, _ = w.Write(make([]byte, 300_000))
	}
	r.expect(r.run(runner.Orderly), runner.Failed, "before it had answered in full")
}

func TestALargeAnswerThatIsPassedOnCountsUntilThatIsOver(t *testing.T) {
	answer := strings.Repeat("word ", 100_000)
	for kind, pass := range map[string]string{
		"a request": `http: {method: POST, url: URL/held, body: "{{ $.steps.fetch.body }}"}`,
		"a command": `command: {run: "curl -sS --noproxy '*' URL/held", stdin: "{{ $.steps.fetch.body }}"}`,
	} {
		t.Run(kind, func(t *testing.T) {
			if _, err := exec.LookPath("curl"); err != nil && kind == "a command" {
				t.Skip("curl is missing")
			}
			r := newRig(t, `
- {id: fetch, http: {url: URL/large}, next: pass}
- {id: pass, `+pass+`, next: after}
- {id: after, http: {url: URL/held}}`)
			var held []int
			r.routes["/large"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }
			r.routes["/held"] = func(http.ResponseWriter, *http.Request) { held = append(held, r.runner.MemoryUsed()) }
			r.expect(r.run(runner.Orderly), runner.Succeeded, "")
			r.same(fmt.Sprint(held), fmt.Sprint([]int{len(answer), 0}))
		})
	}
}

func TestATableCountsUntilItIsSent(t *testing.T) {
	answer := "[" + strings.Repeat(`{"id":1},`, 20_000) + `{"id":7}]`
	r := newRig(t, `
- {id: fetch, http: {url: URL/large}}
- {id: tell, notify: {channel: ops, table: $.steps.fetch.body}}`)
	r.routes["/large"] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) }
	var held int
	r.config.Notify = func(context.Context, string, notify.Message) error {
		held = r.runner.MemoryUsed()
		return nil
	}
	r.expect(r.run(runner.Orderly), runner.Succeeded, "")
	r.same(fmt.Sprint(held > capacity.ParsedSize*len(answer), r.runner.MemoryUsed()), "true 0")
}

func TestACommandsLargeOutputWaitsOnDiskAndIsWhole(t *testing.T) {
	const printed = 1_288_895 // by seq 200000
	for name, accepts := range map[string]int{"all": 100, "some": 2, "none": 0} {
		t.Run("the spool takes "+name, func(t *testing.T) {
			r := newRig(t, `
- {id: print, command: {run: "seq 200000"}, next: use}
- {id: use, http: {method: POST, url: URL/take, body: "{{ $.steps.print.stdout }}"}}`)
			dir := t.TempDir()
			var offered atomic.Int64
			r.config.Spool = capacity.NewSpool(dir)
			r.config.Spool.DiskIsShort = func() bool { return offered.Add(1) > int64(accepts) }
			r.runner = runner.New(r.config)
			var got []byte
			r.routes["/take"] = func(_ http.ResponseWriter, request *http.Request) { got, _ = io.ReadAll(request.Body) }
			r.expect(r.run(runner.Orderly), runner.Succeeded, "")
			for i, line := range strings.Fields(string(got)) {
				if line != strconv.Itoa(i+1) {
					t.Fatalf("line %d is %s", i+1, line)
				}
			}
			left, _ := os.ReadDir(dir)
			r.same(fmt.Sprint(len(got), offered.Load() > 0, r.runner.MemoryUsed(), len(left)), fmt.Sprint(printed, true, 0, 0))
		})
	}
}
