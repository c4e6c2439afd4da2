package sqlstep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"belfry/internal/capacity"
	"belfry/internal/connection"
	"belfry/internal/connection/connectiontest"
	"belfry/internal/connection/database"
	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/secret"
	"belfry/internal/step"
)

const storedSecret = "a-stored-secret-value"

// A rig runs flows against an empty database, the connection db.
type rig struct {
	*testing.T
	*server
	url         string
	connections *connectiontest.Set
	runner      *runner.Runner
}

func newRig(t *testing.T, s *server) *rig {
	r := &rig{T: t, server: s, url: s.newDatabase(t), connections: connectiontest.New(t)}
	r.connections.Put("db", s.kind, connection.Values{"url": r.url, "max_connections": "1"})
	strays := secret.ForStrays([]string{storedSecret})
	r.runner = runner.New(runner.Config{
		Connections: r.connections.Find, Spool: capacity.NewSpool(t.TempDir()),
		Box: secret.NewBox("key"), Strays: func() *secret.Masker { return strays },
	})
	return r
}

// pick is the first for PostgreSQL, and the second for MySQL.
func (r *rig) pick(postgres, mysql string) string {
	if r.isPostgres() {
		return postgres
	}
	return mysql
}

// A journal keeps records as they are stored.
type journal struct {
	mu     sync.Mutex
	stored map[int][]byte
}

func (j *journal) Note(record runner.Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.stored[record.Seq] = record.AppendJSON(nil)
}

func (j *journal) Sync(context.Context) error { return nil }

type ending struct {
	runner.Result
	records []runner.Record
}

func (e ending) last() runner.Record { return e.records[len(e.records)-1] }

func (e ending) field(name string) string { return string(step.JSONFields(e.last().Output)[name]) }

func (r *rig) runJob(ctx context.Context, steps string, job runner.Job) ending {
	r.Helper()
	doc, err := flow.Parse([]byte("steps:\n" + steps))
	must(r.T, err)
	program, err := runner.Compile(doc)
	must(r.T, err)
	notes := &journal{stored: map[int][]byte{}}
	for _, record := range job.Records {
		notes.Note(record)
	}
	end := ending{Result: r.runner.Run(ctx, program, job, notes)}
	for _, seq := range slices.Sorted(maps.Keys(notes.stored)) {
		var record runner.Record
		must(r.T, json.Unmarshal(notes.stored[seq], &record))
		end.records = append(end.records, record)
	}
	return end
}

func (r *rig) run(steps string) ending {
	r.Helper()
	return r.runJob(r.Context(), steps, runner.Job{})
}

// sqlStep is the step q. inner is more of its spec, and outer more of the step.
func sqlStep(query, inner, outer string) string {
	return fmt.Sprintf("- {id: q, sql: {connection: db, query: %s, %s}, %s}\n", expression.AppendString(nil, query), inner, outer)
}

// query runs a statement that must succeed.
func (r *rig) query(text string, params ...string) ending {
	r.Helper()
	end := r.run(sqlStep(text, "params: ["+strings.Join(params, ", ")+"]", ""))
	if end.Status != runner.Succeeded {
		r.Fatalf("%s: %s", text, end.Reason)
	}
	return end
}

func (r *rig) expectRows(query, want string, params ...string) {
	r.Helper()
	if got := r.query(query, params...).field("rows"); got != want {
		r.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func (r *rig) expectFailure(end ending, want string) {
	r.Helper()
	if end.Status != runner.Failed || !strings.Contains(end.last().Error, want) {
		r.Errorf("the run ended %s (%s), want %q", end.Status, end.last().Error, want)
	}
}

func (r *rig) pool() *database.Pool {
	r.Helper()
	use, err := r.connections.Find(r.Context(), 0, "db")
	must(r.T, err)
	r.Cleanup(use.Release)
	return use.Live.(*database.Pool)
}

func (r *rig) series(count int) string {
	return fmt.Sprintf(r.pick("select n from generate_series(1, %d) n", "select seq as n from seq_1_to_%d"), count)
}
