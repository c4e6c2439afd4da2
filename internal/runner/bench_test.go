package runner_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"belfry/internal/flow"
	"belfry/internal/runner"
	"belfry/internal/secret"
)

type discard struct{}

func (discard) Note(runner.Record)         {}
func (discard) Sync(context.Context) error { return nil }

// latest keeps the last record, as the engine does until it commits.
type latest struct {
	discard
	record runner.Record
}

func (l *latest) Note(record runner.Record) { l.record = record }

func compile(b *testing.B, source string) *runner.Program {
	b.Helper()
	doc, err := flow.Parse([]byte(source))
	if err != nil {
		b.Fatal(err)
	}
	program, err := runner.Compile(doc)
	if err != nil {
		b.Fatal(err)
	}
	return program
}

// BenchmarkOneRequest sets a run of one HTTP step beside the same request by net/http alone.
func BenchmarkOneRequest(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	source := "steps: [{id: hit, http: {url: '" + server.URL + "?id=1'}}]"
	r, program, journal := runner.New(runner.Config{}), compile(b, source), &latest{}
	defer r.Close()
	b.Run("bare", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			answer, err := server.Client().Get(server.URL + "?id=1")
			if err != nil {
				b.Fatal(err)
			}
			_ = answer.Body.Close()
		}
	})
	b.Run("run", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			if result := r.Run(context.Background(), program, runner.Job{Key: "key"}, journal); result.Status != runner.Succeeded {
				b.Fatal(result)
			}
		}
	})
	b.Run("run beside 100 secrets", func(b *testing.B) {
		values := make([]string, 100)
		for i := range values {
			values[i] = rand.Text()
		}
		strays := secret.ForStrays(values)
		r := runner.New(runner.Config{Strays: func() *secret.Masker { return strays }})
		defer r.Close()
		b.ReportAllocs()
		for b.Loop() {
			if result := r.Run(context.Background(), program, runner.Job{Key: "key"}, discard{}); result.Status != runner.Succeeded {
				b.Fatal(result)
			}
		}
	})
	b.Run("encode", func(b *testing.B) {
		b.ReportAllocs()
		buffer := make([]byte, 0, 1024)
		for b.Loop() {
			journal.record.AppendJSON(buffer)
		}
	})
	b.Run("compile", func(b *testing.B) {
		doc, _ := flow.Parse([]byte(source))
		b.ReportAllocs()
		for b.Loop() {
			_, _ = runner.Compile(doc)
		}
	})
}

// BenchmarkStepOverhead runs a chain of 200 steps that each read the one before, without storage.
func BenchmarkStepOverhead(b *testing.B) {
	var source strings.Builder
	source.WriteString("steps:\n- {id: s0, set: {n: 0}")
	for i := 1; i < flow.MaxSteps; i++ {
		fmt.Fprintf(&source, ", next: s%d}\n- {id: s%[1]d, set: {n: '{{ $.steps.s%d.n + 1 }}'}", i, i-1)
	}
	r, program := runner.New(runner.Config{}), compile(b, source.String()+"}")
	for b.Loop() {
		if result := r.Run(context.Background(), program, runner.Job{}, discard{}); result.Status != runner.Succeeded {
			b.Fatal(result)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*flow.MaxSteps), "ns/step")
}
