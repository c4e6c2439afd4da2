package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
)

// A cluster is Belfry servers on one database, with default settings.
type cluster struct {
	dir, token string
	servers    []*exec.Cmd
	urls       []string
	// ready is how long the last server took from its start to a healthy answer.
	ready time.Duration
}

func newCluster(ctx context.Context, o options, expr, target string) (*cluster, error) {
	dir, err := os.MkdirTemp("", "belfry-burst")
	if err != nil {
		return nil, err
	}
	c := &cluster{dir: dir}
	data := []string{"--data", dir, "--db", o.database}
	token, err := exec.CommandContext(ctx, o.belfry, append([]string{"token", "create", "bench"}, data...)...).Output()
	c.token = strings.TrimSpace(string(token))
	if err == nil {
		err = seed(ctx, app.Config{DataDir: dir, DatabaseURL: o.database}, o, expr, target)
	}
	if o.maxRuns > 0 {
		data = append(data, "--max-runs", fmt.Sprint(o.maxRuns))
	}
	for i := 0; i < o.replicas && err == nil; i++ {
		err = c.startServer(ctx, o.belfry, data)
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func seed(ctx context.Context, config app.Config, o options, expr, target string) error {
	if o.flows == 0 {
		return nil
	}
	a, err := app.Open(ctx, config)
	if err != nil {
		return err
	}
	defer func() { _ = a.Close() }()
	for first := 0; first < o.flows && err == nil; first += 1000 {
		request := authoring.ApplyRequest{Publish: true}
		for i := first; i < min(first+1000, o.flows); i++ {
			document, err := o.document(i, expr, target)
			if err != nil {
				return err
			}
			request.Files = append(request.Files, authoring.FlowFile{Slug: fmt.Sprint("flow-", i), Document: document})
		}
		_, err = a.Flows.Apply(ctx, auth.Actor{Name: "bench", Role: auth.Admin}, request)
	}
	return err
}

func (c *cluster) startServer(ctx context.Context, binary string, flags []string) error {
	probe, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	_ = probe.Close()
	server := exec.CommandContext(ctx, binary, append([]string{"serve", "--listen", probe.Addr().String()}, flags...)...)
	began := time.Now()
	url := "http://" + probe.Addr().String()
	if err := server.Start(); err != nil {
		return err
	}
	c.servers = append(c.servers, server)
	c.urls = append(c.urls, url)
	for {
		_, err := get(ctx, http.DefaultClient, url+"/healthz", "")
		c.ready = time.Since(began)
		if err == nil || c.ready > time.Minute {
			return err
		}
		time.Sleep(2 * time.Millisecond)
	}
}

func (c *cluster) stop() {
	for _, server := range c.servers {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	_ = os.RemoveAll(c.dir)
}

// usage is summed over the servers. Memory is read from /proc, so it is 0 on systems without that.
type usage struct{ commits, cpuSeconds, memoryMiB, peakMiB, goroutines, files float64 }

func (c *cluster) usage(ctx context.Context) (total usage, err error) {
	for i, url := range c.urls {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.servers[i].Process.Pid))
		total.memoryMiB += figure(status, "VmRSS:") / 1024
		total.peakMiB += figure(status, "VmHWM:") / 1024
		metrics, err := get(ctx, http.DefaultClient, url+"/metrics", c.token)
		if err != nil {
			return total, err
		}
		total.goroutines += figure(metrics, "go_goroutines")
		total.files += figure(metrics, "process_open_fds")
		total.commits += figure(metrics, "belfry_commits_total")
		total.cpuSeconds += figure(metrics, "process_cpu_seconds_total")
	}
	return total, nil
}

// figure is the number after the name that begins a line.
func figure(text []byte, name string) (value float64) {
	if match := regexp.MustCompile(`(?m)^` + name + `\s+(\S+)`).FindSubmatch(text); match != nil {
		value, _ = strconv.ParseFloat(string(match[1]), 64)
	}
	return value
}
