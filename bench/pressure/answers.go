package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// shapes has what follows the step fetch. Each ends by calling URL/done with what it read.
var shapes = map[string]string{
	"unread":  `- {id: use, http: {url: "URL/done?last=LAST"}}`,
	"forward": `- {id: use, http: {url: "URL/done?slowly=1&last={{ $.steps.fetch.body.items[-1].id }}"}}`,
	"read": `- {id: use, set: {last: "{{ $.steps.fetch.body.items[-1].id }}"}, next: done}
- {id: done, http: {url: "URL/done?last={{ $.steps.use.last }}"}}`,
	"wait": `- {id: use, wait: {for: 5s}, next: done}
- {id: done, http: {url: "URL/done?last={{ $.steps.fetch.body.items[-1].id }}"}}`,
}

// largeAnswer is 8 MB of small objects with one credential, so that it is parsed, masked and also stored encrypted.
func largeAnswer() (answer []byte, lastID int) {
	answer = []byte(`{"access_token":"Zk3Jq8Lm2Xv9Tb4Nw7Rd","items":[`)
	for len(answer) < 8_000_000 {
		lastID++
		answer = fmt.Appendf(answer, `{"id":%d,"name":"Customer %d","email":"c%d@example.com","total":%d.5,"open":true},`, lastID, lastID, lastID, lastID%977)
	}
	return append(bytes.TrimSuffix(answer, []byte(",")), "]}"...), lastID
}

// measureAnswers has flows fetch a large answer at the same instant, and reports the server's peak memory.
func measureAnswers(ctx context.Context, o options) error {
	count := cmp.Or(o.flows, 40)
	if shapes[o.shape] == "" {
		return fmt.Errorf("%q is not one of read, unread, forward or wait", o.shape)
	}
	answer, lastID := largeAnswer()
	var done, firstAsked atomic.Int64
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/done" {
			firstAsked.CompareAndSwap(0, time.Now().UnixMilli())
			_, _ = w.Write(answer)
			return
		}
		if r.FormValue("slowly") != "" {
			time.Sleep(5 * time.Second)
		}
		if r.FormValue("last") == fmt.Sprint(lastID) {
			done.Add(1)
		}
	}))
	defer receiver.Close()
	source := strings.NewReplacer("URL", receiver.URL, "LAST", fmt.Sprint(lastID)).Replace(`
triggers: [{id: t, max_runs: 1, rules: [{kind: cron, expr: "*/5 * * * * *"}]}]
steps:
- {id: fetch, http: {url: "URL/answer"}, next: use}
` + shapes[o.shape])
	s, err := startServer(ctx, o, slices.Repeat([]string{source}, count))
	if err != nil {
		return err
	}
	defer s.stop()
	lastProgress := time.Now()
	for seen := int64(0); seen < int64(count); time.Sleep(50 * time.Millisecond) {
		if now := done.Load(); now > seen {
			seen = now
			lastProgress = time.Now()
		}
		if s.peakMiB() == 0 {
			return errors.New("the server died")
		}
		if time.Since(lastProgress) > 5*time.Minute {
			return fmt.Errorf("only %d of %d flows finished", seen, count)
		}
	}
	fmt.Printf("answers  shape=%s finished=%d seconds=%.1f peak_mib=%d\n", o.shape, count, time.Since(time.UnixMilli(firstAsked.Load())).Seconds(), s.peakMiB())
	return nil
}
