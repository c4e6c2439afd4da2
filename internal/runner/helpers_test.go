package runner_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/secret"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var start = time.Date(2026, 3, 10, 3, 30, 0, 0, time.UTC)

// A journal keeps records as a database would: as JSON.
type journal struct {
	mu     sync.Mutex
	stored map[int][]byte
	syncs  int
	// onNote and onSync are called without the lock.
	onNote func(runner.Record)
	onSync func() error
}

func (j *journal) Note(record runner.Record) {
	j.mu.Lock()
	j.stored[record.Seq] = record.AppendJSON(nil)
	j.mu.Unlock()
	if j.onNote != nil {
		j.onNote(record)
	}
}

func (j *journal) Sync(context.Context) error {
	j.mu.Lock()
	j.syncs++
	j.mu.Unlock()
	if j.onSync != nil {
		return j.onSync()
	}
	return nil
}

func (j *journal) snapshot() map[int][]byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	return maps.Clone(j.stored)
}

// A rig is one flow, one run of it, a clock, and a server that notes what it is asked.
type rig struct {
	*testing.T
	journal
	doc     flow.Document
	program *runner.Program
	config  runner.Config
	runner  *runner.Runner
	job     runner.Job
	ctx     context.Context
	cancel  context.CancelCauseFunc
	elapsed atomic.Int64
	secrets map[string]string
	server  *httptest.Server
	// routes overrides the server's answer, which is otherwise an echo.
	routes map[string]http.HandlerFunc
	hits   []string
}

// newRig reads a flow's steps, or a whole flow, in which URL stands for the server's address.
func newRig(t *testing.T, source string) *rig {
	t.Helper()
	r := &rig{T: t, routes: map[string]http.HandlerFunc{}, secrets: map[string]string{}}
	r.stored = map[int][]byte{}
	r.server = httptest.NewServer(http.HandlerFunc(r.serve))
	t.Cleanup(r.server.Close)
	if !strings.Contains(source, "steps:") {
		source = "steps:" + source
	}
	var err error
	if r.doc, err = flow.Parse([]byte("name: Test\n" + strings.ReplaceAll(source, "URL", r.server.URL))); err != nil {
		t.Fatal(err)
	}
	if problems := flow.Validate(r.doc, flow.Env{Now: start}); problems != nil {
		t.Fatal(problems)
	}
	if r.program, err = runner.Compile(r.doc); err != nil {
		t.Fatal(err)
	}
	r.ctx, r.cancel = context.WithCancelCause(t.Context())
	r.job = runner.Job{Key: "run", Fire: runner.Fire{Trigger: "t", Source: "schedule", ScheduledAt: start}}
	r.config = runner.Config{
		Now:     func() time.Time { return start.Add(time.Duration(r.elapsed.Load())) },
		Box:     secret.NewBox("key"),
		Secrets: func(context.Context, int64, []string) (map[string]string, error) { return r.secrets, nil },
	}
	return r
}

func (r *rig) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.hits = append(r.hits, strings.TrimPrefix(request.URL.RequestURI(), "/"))
	r.mu.Unlock()
	if route := r.routes[request.URL.Path]; route != nil {
		route(w, request)
		return
	}
	body, _ := io.ReadAll(request.Body)
	_ = json.NewEncoder(w).Encode(map[string]any{"method": request.Method, "headers": request.Header, "body": string(body), "query": request.URL.Query()})
}

// answer has a path give these statuses in turn, and the last from then on.
func (r *rig) answer(path string, statuses ...int) {
	var n atomic.Int64
	r.routes[path] = func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(statuses[min(int(n.Add(1)), len(statuses))-1])
	}
}

// hang has a path never answer. The channel is closed when it is asked.
func (r *rig) hang(path string) <-chan struct{} {
	asked := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(asked) })
	r.routes[path] = func(_ http.ResponseWriter, request *http.Request) {
		arrive()
		<-request.Context().Done()
	}
	return asked
}

func (r *rig) records() []runner.Record {
	stored := r.snapshot()
	records := make([]runner.Record, len(stored))
	for i, seq := range slices.Sorted(maps.Keys(stored)) {
		if err := json.Unmarshal(stored[seq], &records[i]); err != nil {
			r.Fatalf("%s: %v", stored[seq], err)
		}
	}
	return records
}

func (r *rig) run(entry runner.Entry) runner.Result {
	if r.runner == nil {
		r.runner = runner.New(r.config)
		r.Cleanup(r.runner.Close)
	}
	job := r.job
	job.Records, job.Entry = r.records(), entry
	return r.runner.Run(r.ctx, r.program, job, &r.journal)
}

// finish runs to the end, moving the clock over each wait.
func (r *rig) finish(entry runner.Entry) runner.Result {
	for ; ; entry = runner.Orderly {
		result := r.run(entry)
		if result.Status != runner.Waiting {
			return result
		}
		r.elapsed.Store(int64(result.WakeAt.Sub(start)))
	}
}

func (r *rig) expect(result runner.Result, status runner.Status, reason string) {
	r.Helper()
	if result.Status != status || !strings.Contains(result.Reason, reason) {
		r.Fatalf("got %s %q, want %s %q; records: %s", result.Status, result.Reason, status, reason, r.trace())
	}
}

// trace reads as "a:failed a:succeeded b[0]:succeeded".
func (r *rig) trace() string {
	var words []string
	for _, record := range r.records() {
		if record.Item != nil {
			record.Step += fmt.Sprintf("[%d]", *record.Item)
		}
		words = append(words, record.Step+":"+string(record.Status))
	}
	return strings.Join(words, " ")
}

func (r *rig) asked() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Join(r.hits, " ")
}

// value reads a path below $ from the records.
func (r *rig) value(path ...string) string {
	var value any = runner.Values(r.doc, r.job.Fire, r.records())
	for _, name := range path {
		fields, _ := value.(map[string]any)
		value = fields[name]
	}
	return fmt.Sprint(value)
}

func (r *rig) same(got, want any) {
	r.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.Errorf("\n got %.500v\nwant %.500v", fmt.Sprint(got), fmt.Sprint(want))
	}
}
