package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"belfry/internal/capacity"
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

func TestALargeAnswerThatBreaksOffIsAFailure(t *testing.T) {
	r := newRig(t, ` [{id: a, http: {url: URL/cut}}]`)
	r.config.Spool = capacity.NewSpool(t.TempDir())
	r.routes["/cut"] = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "900000")
		_, _ = w.Write(make([]byte, 300_000))
	}
	r.expect(r.run(runner.Orderly), runner.Failed, "before it had answered in full")
}
