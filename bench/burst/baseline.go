package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"sync"
	"time"
)

// measureBaseline has a second process make the requests, so that it competes with the receiver as Belfry does.
func measureBaseline(ctx context.Context, o options) error {
	receiver := newReceiver(o)
	defer receiver.Close()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	client := exec.CommandContext(ctx, self, "-client", receiver.URL, "-flows", fmt.Sprint(o.flows),
		"-period", o.period.String(), "-latency", o.latency.String())
	client.Stderr = os.Stderr
	if err := client.Start(); err != nil {
		return err
	}
	receiver.expect(time.Now().Add(time.Second).Truncate(o.period).Add(o.period))
	receiver.await()
	fmt.Fprintln(os.Stdout, "baseline ", receiver.describe(account{}))
	stop()
	_ = client.Wait() // it ends by being killed
	return nil
}

func makeRequests(ctx context.Context, o options) error {
	connections := 16
	if o.latency > 0 {
		connections = o.flows // no request waits for another's answer
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	for {
		planned := time.Now().Truncate(o.period).Add(o.period)
		time.Sleep(time.Until(planned))
		var workers sync.WaitGroup
		errs := make([]error, connections)
		for worker := range connections {
			workers.Go(func() {
				for flow := worker; flow < o.flows && errs[worker] == nil; flow += connections {
					_, errs[worker] = get(ctx, client, fmt.Sprintf("%s/?flow=%d&at=%d", o.client, flow, planned.UnixMilli()), "")
				}
			})
		}
		workers.Wait()
		if err := errors.Join(errs...); err != nil {
			return err
		}
	}
}

func get(ctx context.Context, client *http.Client, url, token string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
