package main

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A way is one by which other programs start runs. Its flows' slugs are its name and a number.
type way struct {
	// flow is YAML without a name.
	flow string
	// trigger is the one whose secret address is sent to. Without one, it is the API.
	trigger string
	body    string
	// headers adds those of the request with a number.
	headers func(header http.Header, number int)
	// copies is how many such flows there are, if more than one. path then chooses among their paths, and may add to it.
	copies int
	path   func(o options, paths []string, number int) string
}

const (
	order         = `{"order": 1042, "customer": "c-77", "total": 19.9, "items": [{"sku": "A-1", "count": 2}, {"sku": "B-7", "count": 1}]}`
	readsOrder    = `steps: [{id: note, set: {order: "{{ $.trigger.order }}"}}]`
	monitored     = "triggers: [{id: job, monitor: true, rules: [{kind: once, in: 1d}]}]"
	jobLog        = "Copied 1,042 files in 19.9 s\n"
	signingSecret = "a secret for the benchmark"
)

var ways = map[string]way{
	"webhook": {flow: "triggers: [{id: in, webhook: {}}]\n" + readsOrder, trigger: "in", body: order},
	"signed": {
		flow: "triggers: [{id: in, webhook: {verify: github, secret: SIGNING}}]\n" + readsOrder, trigger: "in", body: order,
		headers: func(header http.Header, number int) {
			mac := hmac.New(sha256.New, []byte(signingSecret))
			mac.Write([]byte(order))
			header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
			header.Set("X-GitHub-Delivery", strconv.Itoa(number))
		},
	},
	"ping":  {flow: monitored, trigger: "job", body: jobLog, path: pingPath},
	"pings": {flow: monitored, trigger: "job", body: jobLog, path: pingPath, copies: 1000},
	"api": {
		flow: "inputs: [{name: order, type: number}]\n" + `steps: [{id: note, set: {order: "{{ $.inputs.order }}"}}]`,
		body: `{"inputs": {"order": 1042}}`,
	},
}

// pingPath has each client ping the start of a job and then its end. Each job has a rid, so no ping is ignored as a retry.
func pingPath(o options, paths []string, number int) string {
	job := number
	ending := "start"
	if number/o.senders%2 == 1 {
		job -= o.senders
		ending = "0"
	} else if number+o.senders >= o.requests {
		ending = "0"
	}
	return fmt.Sprintf("%s/%s?rid=00000000-0000-4000-8000-%012d", paths[job%len(paths)], ending, job)
}

func wayNames() string { return strings.Join(slices.Sorted(maps.Keys(ways)), ",") }

// measureIntake times clients that each send a request as soon as their last is answered, which is once its run is on disk.
func measureIntake(ctx context.Context, o options) error {
	c, err := emptyCluster(ctx, o)
	if err != nil {
		return err
	}
	defer c.stop()
	secret := strings.NewReader(`{"value": "` + signingSecret + `"}`)
	if err := c.send(ctx, http.DefaultClient, http.MethodPut, "/api/v1/secrets/SIGNING", "application/json", secret); err != nil {
		return err
	}
	for name := range strings.SplitSeq(o.ways, ",") {
		if _, known := ways[name]; !known {
			return fmt.Errorf("%q is not one of %s", name, wayNames())
		}
		if err := c.measureWay(ctx, o, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (c *cluster) measureWay(ctx context.Context, o options, name string) error {
	var paths []string
	for i := range max(ways[name].copies, 1) {
		path, err := c.publishWay(ctx, name, fmt.Sprint(name, "-", i))
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	before, err := c.usage(ctx)
	if err != nil {
		return err
	}
	began := time.Now()
	waits, err := c.sendAll(ctx, o, ways[name], paths)
	if err != nil {
		return err
	}
	answered := time.Since(began)
	if err := c.awaitRuns(ctx); err != nil {
		return err
	}
	ended := time.Since(began)
	after, err := c.usage(ctx)
	slices.Sort(waits)
	requests := float64(o.requests)
	fmt.Fprintf(os.Stdout, "%-9s clients=%d answered_per_s=%.0f ended_per_s=%.0f p50_ms=%.1f p99_ms=%.1f commits_per_request=%.3f cpu_us_per_request=%.0f peak_mib=%.0f\n",
		name, o.senders, requests/answered.Seconds(), requests/ended.Seconds(), waits[len(waits)/2].Seconds()*1000, waits[len(waits)*99/100].Seconds()*1000,
		(after.commits-before.commits)/requests, (after.cpuSeconds-before.cpuSeconds)*1e6/requests, after.peakMiB)
	return err
}

// publishWay returns the path to send to.
func (c *cluster) publishWay(ctx context.Context, name, slug string) (string, error) {
	path := "/api/v1/flows/" + slug
	document := strings.NewReader("name: " + name + "\n" + ways[name].flow)
	err := errors.Join(
		c.send(ctx, http.DefaultClient, http.MethodPut, path, "application/yaml", document),
		c.send(ctx, http.DefaultClient, http.MethodPost, path+"/publish", "application/json", nil))
	if err != nil || ways[name].trigger == "" {
		return path + "/run", err
	}
	answer, err := get(ctx, http.DefaultClient, c.urls[0]+path+"/triggers/"+ways[name].trigger, c.token)
	if err != nil {
		return "", err
	}
	var trigger struct{ URL string }
	err = json.Unmarshal(answer, &trigger)
	return strings.TrimPrefix(trigger.URL, c.urls[0]), err
}

// sendAll spreads the clients over the replicas, and returns how long each request took.
func (c *cluster) sendAll(ctx context.Context, o options, w way, paths []string) ([]time.Duration, error) {
	waits := make([]time.Duration, o.requests)
	errs := make([]error, o.senders)
	var senders sync.WaitGroup
	for sender := range o.senders {
		senders.Go(func() {
			client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
			origin := c.urls[sender%len(c.urls)]
			for number := sender; number < o.requests && errs[sender] == nil; number += o.senders {
				path := paths[0]
				if w.path != nil {
					path = w.path(o, paths, number)
				}
				began := time.Now()
				errs[sender] = c.sendOne(ctx, client, w, origin+path, number)
				waits[number] = time.Since(began)
			}
		})
	}
	senders.Wait()
	return waits, errors.Join(errs...)
}

func (c *cluster) sendOne(ctx context.Context, client *http.Client, w way, url string, number int) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(w.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	if w.trigger == "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if w.headers != nil {
		w.headers(request.Header, number)
	}
	return mustSucceed(client, request)
}

// awaitRuns waits until none is queued or running, and fails if any has failed.
func (c *cluster) awaitRuns(ctx context.Context) error {
	for _, status := range []string{"queued", "running", "failed"} {
		for {
			answer, err := get(ctx, http.DefaultClient, c.urls[0]+"/api/v1/runs?limit=1&status="+status, c.token)
			if err != nil {
				return err
			}
			if strings.Contains(string(answer), `"runs":[]`) {
				break
			}
			if status == "failed" {
				return fmt.Errorf("a run failed: %s", answer)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}
