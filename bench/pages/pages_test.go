// Package pages times every page and API read on a seeded database:
//
//	go test ./bench/pages -bench . -benchtime 40x -timeout 0 -flows 10000 -runs 5000000 [-postgres]
package pages

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"belfry/internal/app"
	"belfry/internal/auth"
	"belfry/internal/ledger"
	"belfry/internal/store"
	"belfry/internal/store/storetest"
	"belfry/web/site"
	"belfry/web/webtest"
)

var (
	flowCount = flag.Int("flows", 100, "how many flows to seed, at least 10")
	runCount  = flag.Int("runs", 10_000, "how many runs to seed, at least 1,000")
	postgres  = flag.Bool("postgres", false, "use a PostgreSQL server that the benchmark starts")
	dataDir   = flag.String("data", "", "folder that keeps the seeded data for the next time")
	dbURL     = flag.String("db", "", "PostgreSQL database that keeps the seeded data for the next time")
)

// routePaths is an address for every GET route that the seeded data can answer, bulk exports aside.
func routePaths(site *webtest.Site, client *webtest.Client) (paths []string) {
	fill := strings.NewReplacer(":slug", slugOf(*flowCount/2), "/runs/:id", fmt.Sprint("/runs/", *runCount), ":seq", "0", ":name", "us", ":n", "1")
	for _, route := range site.Server.Routes() {
		path := fill.Replace(route.Path)
		if route.Method == http.MethodGet && !strings.HasSuffix(path, ".csv") && !strings.HasSuffix(path, "/export") &&
			!strings.Contains(path, ":") && client.Get(path).Status == http.StatusOK {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// filteredPaths are the filters, ranges and late pages that could cost more than a route's plain address.
func filteredPaths() []string {
	dense, sparse := "/flows/"+slugOf(0)+"/runs", slugOf(*flowCount/2)
	lastPage := fmt.Sprintf("cursor=%d_%d", ledger.At(now.Add(-history+history/time.Duration(*runCount)*200)), *runCount)
	inBurst := fmt.Sprintf("cursor=%d_%d", ledger.At(now.Truncate(time.Minute)), *runCount-min(*flowCount, *runCount/10)*9/10)
	return []string{
		"/flows?cursor=s.warehouse-sync-", "/flows?q=sync", "/flows?q=warehouse+digest", "/flows?q=" + sparse, "/flows?q=nothing", "/flows?q=billing", "/flows?q=s",
		"/flows?tag=group-7", "/flows?tag=search", "/flows?state=paused", "/flows?state=trouble", "/flows?state=draft",
		dense + "?range=1h", dense + "?range=24h", dense + "?range=30d", dense + "?range=all&status=interrupted", dense + "?range=all&source=backfill",
		"/flows/" + slugOf(1) + "/backfill/1", "/flows/" + slugOf(rareFlow) + "/runs?range=all",
		"/runs?range=1h", "/runs?range=7d", "/runs?range=30d", "/runs?zone=trigger", "/runs?from=2027-02-20&to=2027-02-21",
		"/runs?range=all", "/runs?range=all&" + lastPage, "/runs?" + inBurst,
		"/runs?status=failed", "/runs?status=running", "/runs?status=succeeded&source=schedule", "/runs?range=all&status=canceled",
		"/runs?range=all&source=manual", "/runs?range=all&source=manual&status=missed", "/runs?range=all&source=trial",
		"/runs?range=30d&flow=" + sparse, "/runs?range=30d&flow=" + strings.ReplaceAll(sparse, "-", "+"),
		"/timeline?span=week", "/timeline?span=month",
		"/api/v1/flows?limit=1000", "/api/v1/runs?limit=1000", "/api/v1/runs?" + lastPage, "/api/v1/runs?status=failed", "/api/v1/runs?flow=" + slugOf(0),
	}
}

// seededSite runs no engine, so the data stays as seeded and the server is idle.
func seededSite(b *testing.B) *webtest.Site {
	options := store.Options{Dir: cmp.Or(*dataDir, b.TempDir()), URL: *dbURL, Now: func() time.Time { return now }}
	if *postgres && options.URL == "" {
		options.URL = storetest.StartPostgres(b).NewDatabase(b)
	}
	a, err := app.Open(b.Context(), app.Config{DataDir: options.Dir, DatabaseURL: options.URL, Now: options.Now})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = a.Close() })
	if err := seed(b.Context(), storetest.Open(b, options), *flowCount, *runCount); err != nil {
		b.Fatal(err)
	}
	if options.URL != "" {
		analyze(b, options.URL)
	}
	return webtest.Serve(b, a, site.Config{})
}

// analyze does what autovacuum would have done over the month.
func analyze(b *testing.B, url string) {
	conn, err := pgx.Connect(b.Context(), url)
	if err == nil {
		defer func() { _ = conn.Close(b.Context()) }()
		_, err = conn.Exec(b.Context(), "VACUUM ANALYZE")
	}
	if err != nil {
		b.Fatal(err)
	}
}

// BenchmarkPages reports the median and the 95th percentile of whole requests over loopback, compression included.
func BenchmarkPages(b *testing.B) {
	site := seededSite(b)
	client := site.As(auth.Admin)
	for _, path := range append(routePaths(site, client), filteredPaths()...) {
		b.Run(strings.ReplaceAll(path, "/", "_"), func(b *testing.B) {
			client.Get(path).Want(http.StatusOK)
			var times []time.Duration
			for b.Loop() {
				began := time.Now()
				client.Get(path)
				times = append(times, time.Since(began))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
			b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
		})
	}
}
