// Command burst measures how late requests arrive when many flows come due at once, for a Belfry binary
// and for the same requests made with no scheduler and no storage.
//
//	go build -o belfry ./cmd/belfry && go run ./bench/burst -belfry ./belfry -flows 10000
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"time"
)

type options struct {
	belfry, database, work  string
	flows, bursts, replicas int
	maxRuns                 int
	period, latency         time.Duration
	idle, soak              time.Duration
	browse                  bool
	answer, writers         int
	crontab                 bool
	senders, requests       int
	ways                    string
	// client is the receiver's URL in the process that makes the baseline's requests.
	client string
}

func (o options) cron() string { return fmt.Sprintf("*/%d * * * * *", int(o.period.Seconds())) }

func main() {
	var o options
	flag.StringVar(&o.belfry, "belfry", "", "the Belfry binary; without it, only the baseline is measured")
	flag.StringVar(&o.database, "db", "", "the URL of an empty PostgreSQL database, in place of SQLite")
	flag.StringVar(&o.work, "work", "request", "what each flow does: "+workNames())
	flag.IntVar(&o.flows, "flows", 10_000, "how many flows come due at once")
	flag.IntVar(&o.bursts, "bursts", 5, "how many times they do")
	flag.DurationVar(&o.period, "period", 4*time.Second, "the time between bursts, which divides a minute")
	flag.IntVar(&o.replicas, "replicas", 1, "how many servers share the database")
	flag.IntVar(&o.maxRuns, "max-runs", 0, "each server's --max-runs")
	flag.DurationVar(&o.latency, "latency", 0, "how long the receiver takes to answer")
	flag.DurationVar(&o.idle, "idle", 0, "measure a server with nothing due for this long, in place of bursts")
	flag.DurationVar(&o.soak, "soak", 0, "fire for this long, keeping runs for two minutes, and report what the server holds")
	flag.BoolVar(&o.browse, "browse", false, "time pages and API routes during the first half second of each burst")
	flag.IntVar(&o.answer, "answer", 0, "how many bytes of JSON the receiver answers with")
	flag.IntVar(&o.writers, "writers", 0, "time this many clients creating and publishing the flows, in place of bursts")
	flag.IntVar(&o.senders, "senders", 0, "time this many clients starting runs over HTTP, in place of bursts")
	flag.IntVar(&o.requests, "requests", 50_000, "how many requests the senders make in all, each way")
	flag.StringVar(&o.ways, "ways", wayNames(), "how the senders start runs")
	flag.BoolVar(&o.crontab, "crontab", false, "measure the memory of a 10 MiB crontab's dry run, in place of bursts")
	flag.StringVar(&o.client, "client", "", "internal")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) error {
	switch {
	case o.client != "":
		return makeRequests(ctx, o)
	case o.writers > 0:
		return measureWrites(ctx, o)
	case o.senders > 0:
		return measureIntake(ctx, o)
	case o.crontab:
		return measureCrontab(ctx, o)
	case o.idle > 0:
		return measureIdle(ctx, o)
	case o.soak > 0:
		return soak(ctx, o)
	case o.belfry == "":
		return measureBaseline(ctx, o)
	}
	if o.latency == 0 && !o.browse && o.work == "request" {
		if err := measureBaseline(ctx, o); err != nil {
			return err
		}
	}
	return measureBelfry(ctx, o)
}

func measureBelfry(ctx context.Context, o options) error {
	receiver := newReceiver(o)
	defer receiver.Close()
	cluster, err := newCluster(ctx, o, o.cron(), receiver.URL)
	if err != nil {
		return err
	}
	defer cluster.stop()
	// The first period goes to recording the times that were missed while the flows were being made.
	first := time.Now().Add(o.period + 2*time.Second).Truncate(o.period).Add(o.period)
	receiver.expect(first)
	time.Sleep(time.Until(first.Add(-o.period * 3 / 4)))
	before, err := cluster.usage(ctx)
	if err != nil {
		return err
	}
	if o.browse {
		if err := cluster.browse(ctx, first, o); err != nil {
			return err
		}
	}
	receiver.await()
	time.Sleep(time.Until(first.Add(time.Duration(o.bursts-1)*o.period + o.period/4)))
	after, err := cluster.usage(ctx)
	if err != nil {
		return err
	}
	recorded, err := cluster.awaitAccount(ctx, o, first)
	fmt.Fprintf(os.Stdout, "belfry    %s commits_per_burst=%.0f cpu_us_per_run=%.0f peak_mib=%.0f\n", receiver.describe(recorded),
		(after.commits-before.commits)/float64(o.bursts), (after.cpuSeconds-before.cpuSeconds)*1e6/float64(o.bursts*o.flows), after.peakMiB)
	return err
}

func measureIdle(ctx context.Context, o options) error {
	cluster, err := newCluster(ctx, o, "0 0 29 2 *", "http://127.0.0.1")
	if err != nil {
		return err
	}
	defer cluster.stop()
	time.Sleep(2 * time.Second)
	before, err := cluster.usage(ctx)
	if err != nil {
		return err
	}
	time.Sleep(o.idle)
	after, err := cluster.usage(ctx)
	fmt.Fprintf(os.Stdout, "idle      flows=%d ready_ms=%d cpu_percent=%.2f memory_mib=%.0f\n",
		o.flows, cluster.ready.Milliseconds(), 100*(after.cpuSeconds-before.cpuSeconds)/o.idle.Seconds(), after.memoryMiB)
	return err
}
