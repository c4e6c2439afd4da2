package step_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"belfry/internal/connection"
	"belfry/internal/connection/connectiontest"
	"belfry/internal/connection/database"
	httpconn "belfry/internal/connection/http"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/flow"
	"belfry/internal/notify"
	"belfry/internal/remote/sshtest"
	"belfry/internal/runner"
	"belfry/internal/secret"
	"belfry/internal/step"
)

const secretValue = "correct-horse-battery"

var start = time.Date(2026, 3, 10, 3, 30, 0, 0, time.UTC)

// A world is what examples act on: a server at $URL, a folder at $DIR, a channel named ops, and a secret named KEY.
type world struct {
	*testing.T
	url         string
	dir         string
	connections *connectiontest.Set
	// effects counts the requests and messages that have arrived.
	effects atomic.Int64
	// hangs has both go unanswered.
	hangs atomic.Bool
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, dir: t.TempDir(), connections: connectiontest.New(t)}
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		_ = w.receive(request.Context())
		_, _ = answer.Write(body)
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	w.connections.Put("shop", httpconn.Kind, connection.Values{"base_url": w.url, "auth.type": "bearer", "auth.token": secretValue})
	warehouse := &database.Dialect{Schemes: []string{"postgres"}, Port: "5432", Connect: func(context.Context, database.Target) (database.Session, error) {
		return querySink{w}, nil
	}}
	w.connections.Put("warehouse", &connection.Kind{Name: "postgres", New: warehouse.NewSpec}, connection.Values{"url": "postgres://belfry@127.0.0.1"})
	return w
}

// A querySink is a database that receives each query and has no rows.
type querySink struct{ *world }

func (s querySink) Run(ctx context.Context, _ database.Query, _ *database.Collector) error {
	return s.receive(ctx)
}
func (querySink) Reset(context.Context) bool                     { return false }
func (querySink) Describe(context.Context) (string, bool, error) { return "", false, nil }
func (querySink) Close()                                         {}

func (w *world) receive(ctx context.Context) error {
	w.effects.Add(1)
	if w.hangs.Load() {
		<-ctx.Done()
	}
	return ctx.Err()
}

// examples returns each step in a kind's testdata/examples.yaml, with the id a.
func (w *world) examples(kind *step.Kind) []flow.Step {
	w.Helper()
	source, err := os.ReadFile(filepath.Join(kind.Name, "testdata", "examples.yaml"))
	w.must(err)
	account, err := user.Current()
	w.must(err)
	text := strings.NewReplacer("$URL", w.url, "$DIR", w.dir, "$USER", account.Username).Replace(string(source))
	doc, err := flow.Parse([]byte("steps:\n" + text))
	w.must(err)
	if len(doc.Steps) == 0 {
		w.Fatal("examples.yaml lists no step")
	}
	for i := range doc.Steps {
		doc.Steps[i].ID = "a"
		if doc.Steps[i].Kind() != kind {
			w.Fatalf("example %d is of another kind", i+1)
		}
	}
	return doc.Steps
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func eachKind(t *testing.T, test func(w *world, kind *step.Kind)) {
	for _, kind := range flow.Kinds {
		t.Run(kind.Name, func(t *testing.T) { test(newWorld(t), kind) })
	}
}

func eachExample(t *testing.T, kinds []*step.Kind, test func(w *world, example flow.Step)) {
	for _, kind := range kinds {
		for i := range newWorld(t).examples(kind) {
			t.Run(kind.Name+"/"+strconv.Itoa(i+1), func(t *testing.T) {
				w := newWorld(t)
				test(w, w.examples(kind)[i])
			})
		}
	}
}

func flowOf(steps ...flow.Step) flow.Document { return flow.Document{Name: "Example", Steps: steps} }

// A disk holds a run's records as they are stored.
type disk map[int][]byte

// A journal keeps every state in which a crash could leave the disk.
type journal struct {
	mu     sync.Mutex
	states []disk
}

func (j *journal) Note(record runner.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	next := maps.Clone(j.states[len(j.states)-1])
	next[record.Seq] = record.AppendJSON(nil)
	j.states = append(j.states, next)
}

func (j *journal) Sync(context.Context) error { return nil }

func (w *world) records(stored disk) []runner.Record {
	records := make([]runner.Record, len(stored))
	for i, seq := range slices.Sorted(maps.Keys(stored)) {
		w.must(json.Unmarshal(stored[seq], &records[i]))
	}
	return records
}

// An ending is what came of a run.
type ending struct {
	runner.Result
	// states begins with the disk that it started from, and ends with the disk that it left.
	states []disk
}

func (e ending) disk() disk { return e.states[len(e.states)-1] }

// run takes a flow to its end on a new server, from what the disk holds, moving the clock over each wait.
func (w *world) run(doc flow.Document, from disk, entry runner.Entry) ending {
	w.Helper()
	program, err := runner.Compile(doc)
	w.must(err)
	if slices.Contains(doc.Connections(), "box") {
		w.connections.Put("box", sshconn.Kind, sshtest.Start(w, sshtest.Options{}).Settings())
	}
	now := start
	server := runner.New(runner.Config{
		Now:         func() time.Time { return now },
		Connections: w.connections.Find,
		Box:         secret.NewBox("key"),
		Notify:      func(ctx context.Context, _ string, _ notify.Message) error { return w.receive(ctx) },
		Secrets: func(context.Context, int64, []string) (map[string]string, error) {
			return map[string]string{"KEY": secretValue}, nil
		},
	})
	defer server.Close()
	j := &journal{states: []disk{from}}
	for {
		end := ending{states: j.states}
		job := runner.Job{Key: "run", Fire: runner.Fire{Source: "manual", ScheduledAt: start}, Records: w.records(end.disk()), Entry: entry}
		result := server.Run(w.Context(), program, job, j)
		if result.Status != runner.Waiting {
			return ending{Result: result, states: j.states}
		}
		now = cmp.Or(result.WakeAt, now)
		entry = runner.Orderly
	}
}

func (w *world) expect(end ending, status runner.Status) {
	w.Helper()
	if end.Status != status {
		w.Fatalf("the run ended %s (%s), want %s", end.Status, end.Reason, status)
	}
}

// tree returns a step as it is stored, in plain values.
func (w *world) tree(s flow.Step) map[string]any {
	encoded, err := json.Marshal(s)
	w.must(err)
	var tree map[string]any
	w.must(json.Unmarshal(encoded, &tree))
	return tree
}
