package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"
)

var browsedPaths = []string{"/flows", "/flows/flow-1", "/runs", "/runs?status=running", "/timeline", "/api/v1/runs", "/api/v1/flows/flow-1"}

// browse asks for one page after another while each burst is starting.
func (c *cluster) browse(ctx context.Context, first time.Time, o options) error {
	times := map[string][]time.Duration{}
	turn := 0
	for burst := range o.bursts {
		due := first.Add(time.Duration(burst) * o.period)
		for time.Sleep(time.Until(due)); time.Since(due) < 500*time.Millisecond; turn++ {
			path := browsedPaths[turn%len(browsedPaths)]
			began := time.Now()
			if _, err := get(ctx, http.DefaultClient, c.urls[0]+path, c.token); err != nil {
				return err
			}
			times[path] = append(times[path], time.Since(began))
		}
	}
	for _, path := range browsedPaths {
		fmt.Fprintf(os.Stdout, "browse    %s requests=%d p50_ms=%.1f p95_ms=%.1f\n", path, len(times[path]), quantile(times[path], 0.5), quantile(times[path], 0.95))
	}
	return nil
}
