// Package report_test measures a run that turns a query of 100,000 rows into CSV. The peak is that of the whole process,
// so ask for one destination at a time:
//
//	go test ./bench/report -run '^$' -bench 'Report/mail' -benchtime 5x
package report_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/textproto"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"belfry/internal/app/control"
	"belfry/internal/app/history"
	"belfry/internal/app/settings"
	"belfry/internal/apptest"
	"belfry/internal/connection"
	"belfry/internal/ledger"
	"belfry/internal/notify"
	"belfry/internal/store/storetest"
)

const (
	orders = `create table orders as select n::bigint id, 'Customer ' || n customer, 'c' || n || '@example.com' email,
		(n * 1.25 - 500)::numeric(12,2) total, timestamptz '2027-01-01' + n * interval '1 minute' placed_at, n % 3 = 0 paid
		from generate_series(1, 100000) n`
	query = "name: Report\nsteps:\n- {id: q, sql: {connection: shop, query: 'select * from orders'}}\n"
	csv   = `"{{ toCSV($.steps.q.rows) }}"`
	// csvBytes is less than the rows take.
	csvBytes = 7_000_000
)

func BenchmarkReport(b *testing.B) {
	var received atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		size, _ := io.Copy(io.Discard, request.Body)
		received.Store(size)
	}))
	defer receiver.Close()
	b.Run("mail", func(b *testing.B) {
		measure(b, `- {id: out, notify: {channel: finance, table: $.steps.q.rows, attachments: [{name: orders.csv, content: `+csv+`}]}}`, &received)
	})
	b.Run("request", func(b *testing.B) {
		measure(b, `- {id: out, http: {method: POST, url: "`+receiver.URL+`", body: `+csv+`}}`, &received)
	})
}

func measure(b *testing.B, lastStep string, received *atomic.Int64) {
	ctx := b.Context()
	url := storetest.PostgresURL(b)
	database, err := pgx.Connect(ctx, url)
	must(b, err)
	_, err = database.Exec(ctx, orders)
	must(b, err)
	must(b, database.Close(ctx))

	belfry := apptest.New(b)
	// With a stored secret, every value is searched for it.
	must(b, belfry.Settings.PutSecret(ctx, apptest.Admin, "TOKEN", "a-secret-that-no-row-has"))
	must(b, belfry.Settings.SaveConnection(ctx, apptest.Admin, settings.ConnectionChange{Name: "shop", Kind: "postgres", Values: connection.Values{"url": url}}))
	must(b, belfry.Settings.SaveChannel(ctx, apptest.Admin, settings.ChannelRequest{Name: "finance", Settings: notify.Channel{
		Kind: notify.SMTP, Host: startMailSink(b, received), Security: notify.NoTLS, From: "belfry@example.com", To: "finance@example.com",
	}}))
	apptest.Publish(b, belfry, "report", query+lastStep)
	for b.Loop() {
		received.Store(0)
		started, err := belfry.Control.RunNow(ctx, apptest.Admin, "report", control.RunRequest{})
		must(b, err)
		var run history.ListedRun
		// The list leaves the records unread.
		apptest.Eventually(b, "the run ends", func() bool {
			page, err := belfry.History.ListRuns(ctx, apptest.Admin, history.RunQuery{Flow: "report"})
			must(b, err)
			run = page.Runs[0]
			return run.ID == started.ID && run.Finished()
		})
		if run.Status != ledger.Succeeded || received.Load() < csvBytes {
			b.Fatalf("the run ended %s (%s), having sent %d bytes", run.Status, run.Reason, received.Load())
		}
	}
	status, _ := os.ReadFile("/proc/self/status") // only Linux has it
	if peak := regexp.MustCompile(`VmHWM:\s+(\d+)`).FindSubmatch(status); peak != nil {
		kib, _ := strconv.ParseFloat(string(peak[1]), 64)
		b.ReportMetric(kib/1024, "peak-MiB")
	}
}

// startMailSink takes mail as fast as it comes, so that only Belfry is measured.
func startMailSink(b *testing.B, received *atomic.Int64) string {
	listener, err := new(net.ListenConfig).Listen(b.Context(), "tcp", "127.0.0.1:0")
	must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			text := textproto.NewConn(conn)
			_ = text.PrintfLine("220 ready")
			for line, err := text.ReadLine(); err == nil; line, err = text.ReadLine() {
				code := 250
				if line == "DATA" {
					_ = text.PrintfLine("354 go on")
					size, _ := io.Copy(io.Discard, text.DotReader())
					received.Store(size)
				} else if strings.HasPrefix(line, "QUIT") {
					code = 221
				}
				_, _ = fmt.Fprintf(conn, "%d ok\r\n", code)
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
