package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"belfry/internal/ledger"
)

const everySecond = `rules: [{kind: cron, expr: "* * * * * *"}]`

// measureStuck has one flow start 100 commands a second that never end.
func measureStuck(ctx context.Context, o options) error {
	var triggers []string
	for i := range 20 {
		rules := strings.Repeat(`{kind: cron, expr: "* * * * * *"},`, 5)
		triggers = append(triggers, fmt.Sprintf("{id: t%d, overlap: allow, rules: [%s]}", i, rules))
	}
	stuck := "triggers: [" + strings.Join(triggers, ",") + "]\nsteps: [{id: a, command: {run: exec sleep 3600}}]"
	return watchBystanders(ctx, o, "stuck", []string{stuck}, func() time.Time { return time.Now().Add(2 * time.Second) })
}

// measureHanging has flows call, at the same instant, a host that has stopped answering.
func measureHanging(ctx context.Context, o options) error {
	const period = 20 * time.Second
	var hangsFrom atomic.Pointer[time.Time]
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if from := hangsFrom.Load(); from != nil && !time.Now().Before(*from) {
			<-r.Context().Done()
		}
	}))
	defer host.Close()
	hanging := `triggers: [{id: t, rules: [{kind: cron, expr: "*/20 * * * * *"}]}]
steps: [{id: a, http: {url: "` + host.URL + `"}}]`
	return watchBystanders(ctx, o, "hanging", slices.Repeat([]string{hanging}, cmp.Or(o.flows, 10_000)), func() time.Time {
		// The times that passed while the flows were being made are answered first.
		from := time.Now().Add(period + period/2).Truncate(period)
		hangsFrom.Store(&from)
		return from
	})
}

// watchBystanders runs an HTTP flow and a command flow once a second beside some trouble, and reports how late
// their work began by the clocks of the receiver and the command. troubleFrom says when the trouble begins.
func watchBystanders(ctx context.Context, o options, name string, trouble []string, troubleFrom func() time.Time) error {
	var mu sync.Mutex
	var requests strings.Builder
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(&requests, r.FormValue("planned"), time.Now().UnixMilli())
	}))
	defer receiver.Close()
	log, err := os.CreateTemp("", "belfry-bystander")
	if err != nil {
		return err
	}
	_ = log.Close()
	defer func() { _ = os.Remove(log.Name()) }()
	triggers := "triggers: [{id: t, timezone: UTC, " + everySecond + "}]\n"
	s, err := startServer(ctx, o, append(trouble,
		triggers+`steps: [{id: a, http: {url: "`+receiver.URL+`?planned={{ $.fire.scheduledAt }}"}}]`,
		triggers+`steps: [{id: a, command: {run: 'date "+$AT %s%3N" >> `+log.Name()+`', env: {AT: "{{ $.fire.scheduledAt }}"}}}]`))
	if err != nil {
		return err
	}
	defer s.stop()
	from := troubleFrom().Truncate(time.Second)
	time.Sleep(time.Until(from.Add(o.watch + time.Second)))
	commands, err := os.ReadFile(log.Name())
	if err != nil {
		return err
	}
	runs, err := s.unfinished(ctx)
	mu.Lock()
	defer mu.Unlock()
	fmt.Printf("%-8s running=%d queued=%d peak_mib=%d\n  http     %s\n  command  %s\n", name, runs[ledger.Running], runs[ledger.Queued], s.peakMiB(),
		lateness(requests.String(), from, o.watch), lateness(string(commands), from, o.watch))
	return err
}

// lateness sums up lines that each have a planned time and the Unix milliseconds at which its work began.
func lateness(lines string, from time.Time, watch time.Duration) string {
	var delays []int64
	for line := range strings.Lines(lines) {
		var stamp string
		var began int64
		_, _ = fmt.Sscan(line, &stamp, &began)
		planned, err := time.Parse(time.RFC3339, stamp)
		if err == nil && !planned.Before(from) && planned.Before(from.Add(watch)) {
			delays = append(delays, began-planned.UnixMilli())
		}
	}
	summary := fmt.Sprintf("started=%d/%d", len(delays), int(watch.Seconds()))
	if len(delays) == 0 {
		return summary
	}
	slices.Sort(delays)
	return fmt.Sprintf("%s median_ms=%d worst_ms=%d", summary, delays[len(delays)/2], delays[len(delays)-1])
}
