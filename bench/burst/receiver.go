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

// A receiver notes when each flow's request arrives. A request belongs to the latest burst.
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
	flow, _ := strconv.Atoi(request.URL.Query().Get("flow"))
	r.note(flow, time.Now())
	time.Sleep(r.latency)
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(r.body)
	}
}

func (r *receiver) note(flow int, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	since := now.Sub(r.first)
	burst := int(since / r.period)
	switch key := [2]int{burst, flow}; {
	case r.first.IsZero() || since < 0 || burst >= r.bursts:
	case r.seen[key]:
		r.duplicates++
	default:
		r.seen[key] = true
		r.delays[burst] = append(r.delays[burst], since%r.period)
		if len(r.seen) == r.flows*r.bursts {
			close(r.complete)
		}
	}
}

// await waits for the last burst and describes the delays.
func (r *receiver) await() string {
	select {
	case <-r.complete:
	case <-time.After(time.Until(r.first.Add(time.Duration(r.bursts) * r.period))):
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var each []string
	for _, burst := range r.delays {
		each = append(each, fmt.Sprintf("%.0f", quantile(burst, 0.99)))
	}
	all := slices.Concat(r.delays...)
	return fmt.Sprintf("flows=%d p50_ms=%.1f p99_ms=%.1f max_ms=%.1f lost=%d doubled=%d p99_by_burst=%s", r.flows,
		quantile(all, 0.5), quantile(all, 0.99), quantile(all, 1), r.flows*r.bursts-len(all), r.duplicates, strings.Join(each, ","))
}

// quantile is by nearest rank, in milliseconds.
func quantile(delays []time.Duration, q float64) float64 {
	if len(delays) == 0 {
		return math.NaN()
	}
	slices.Sort(delays)
	return delays[int(math.Ceil(q*float64(len(delays))))-1].Seconds() * 1000
}
