package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// emptyCluster is one server without flows.
func emptyCluster(ctx context.Context, o options) (*cluster, error) {
	o.flows = 0
	return newCluster(ctx, o, "", "")
}

// measureWrites creates and publishes flows through the API, two requests each, from several clients.
func measureWrites(ctx context.Context, o options) error {
	c, err := emptyCluster(ctx, o)
	if err != nil {
		return err
	}
	defer c.stop()
	before, err := c.usage(ctx)
	if err != nil {
		return err
	}
	const document = `{"name": "Flow", "triggers": [{"id": "t", "rules": [{"kind": "cron", "expr": "0 0 29 2 *"}]}],
		"steps": [{"id": "call", "http": {"url": "http://127.0.0.1/"}}]}`
	began := time.Now()
	errs := make([]error, o.writers)
	var writers sync.WaitGroup
	for w := range o.writers {
		writers.Go(func() {
			client := &http.Client{Transport: &http.Transport{}}
			for i := w; i < o.flows && errs[w] == nil; i += o.writers {
				path := fmt.Sprint("/api/v1/flows/flow-", i)
				errs[w] = errors.Join(
					c.send(ctx, client, http.MethodPut, path, "application/json", strings.NewReader(document)),
					c.send(ctx, client, http.MethodPost, path+"/publish", "application/json", nil))
			}
		})
	}
	writers.Wait()
	took := time.Since(began)
	after, err := c.usage(ctx)
	requests := float64(2 * o.flows)
	fmt.Fprintf(os.Stdout, "writes    flows=%d clients=%d seconds=%.1f commits_per_request=%.2f cpu_us_per_request=%.0f\n",
		o.flows, o.writers, took.Seconds(), (after.commits-before.commits)/requests, (after.cpuSeconds-before.cpuSeconds)*1e6/requests)
	return errors.Join(append(errs, err)...)
}

// send makes a request that must succeed, and discards the answer.
func (c *cluster) send(ctx context.Context, client *http.Client, method, path, contentType string, body io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, method, c.urls[0]+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", contentType)
	return mustSucceed(client, request)
}

func mustSucceed(client *http.Client, request *http.Request) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", request.Method, request.URL.Path, response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
