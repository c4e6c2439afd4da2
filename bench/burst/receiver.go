package main

import (
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A receiver notes when each flow's request arrives. A request names its planned time, as one that is late may arrive during a later burst.
type receiver struct {
	*httptest.Server
	options
	body []byte

	mu         sync.Mutex
	first      time.Time
	delays     [][]time.Duration
	seen       map[[2]int]bool
	duplicates int
	complete   chan struct{}
}

func newReceiver(o options) *receiver {
	r := &receiver{options: o, delays: make([][]time.Duration, o.bursts), seen: make(map[[2]int]bool, o.flows*o.bursts), complete: make(chan struct{})}
	if o.answer > 0 {
		r.body = answerOf(o.answer)
	}
	r.Server = httptest.NewServer(r)
	return r
}

func (r *receiver) expect(first time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.first = first
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	now := time.Now()
	query := request.URL.Query()
	if flow, err := strconv.Atoi(query.Get("flow")); err == nil {
		r.note(flow, plannedTime(query.Get("at"), request.Header.Get("Idempotency-Key")), now)
	}
	time.Sleep(r.latency)
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(r.body)
	}
}

// plannedTime reads the baseline's parameter, or else Belfry's key, which is "installation/run/planned/step".
// An expression in the address would add its own cost to what is measured.
func plannedTime(parameter, key string) time.Time {
	if parts := strings.Split(key, "/"); len(parts) > 2 {
		parameter = parts[2]
	}
	millis, _ := strconv.ParseInt(parameter, 10, 64)
	return time.UnixMilli(millis)
}

func (r *receiver) note(flow int, planned, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	since := planned.Sub(r.first)
	burst := int(since / r.period)
	switch key := [2]int{burst, flow}; {
	case r.first.IsZero() || since < 0 || burst >= r.bursts:
	case r.seen[key]:
		r.duplicates++
	default:
		r.seen[key] = true
		r.delays[burst] = append(r.delays[burst], now.Sub(planned))
		if len(r.seen) == r.flows*r.bursts {
			close(r.complete)
		}
	}
}

// await waits until every request has come, or the last burst's period is over.
func (r *receiver) await() {
	select {
	case <-r.complete:
	case <-time.After(time.Until(r.first.Add(time.Duration(r.bursts) * r.period))):
	}
}

// describe gives the delays. A request is lost if it has not come and the ledger does not say why.
func (r *receiver) describe(recorded account) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var each []string
	for _, burst := range r.delays {
		each = append(each, fmt.Sprintf("%.0f", quantile(burst, 0.99)))
	}
	all := slices.Concat(r.delays...)
	lost := r.flows*r.bursts - len(all) - recorded.notRun
	return fmt.Sprintf("flows=%d p50_ms=%.1f p99_ms=%.1f max_ms=%.1f not_run=%d failed=%d lost=%d doubled=%d p99_by_burst=%s", r.flows,
		quantile(all, 0.5), quantile(all, 0.99), quantile(all, 1), recorded.notRun, recorded.failed, lost, r.duplicates, strings.Join(each, ","))
}

// quantile is by nearest rank, in milliseconds.
func quantile(delays []time.Duration, q float64) float64 {
	if len(delays) == 0 {
		return math.NaN()
	}
	slices.Sort(delays)
	return delays[int(math.Ceil(q*float64(len(delays))))-1].Seconds() * 1000
}
