package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"belfry/internal/app"
	"belfry/internal/app/authoring"
	"belfry/internal/auth"
	"belfry/internal/flow"
	"belfry/internal/ledger"
	"belfry/internal/store"
)

// A server is a Belfry process on SQLite, and a way to read its database from beside it.
type server struct {
	dir     string
	process *exec.Cmd
	data    *app.App
}

// startServer publishes flows, each the YAML of all but its name, and then serves them.
func startServer(ctx context.Context, o options, flows []string) (s *server, err error) {
	s = &server{}
	s.dir, err = os.MkdirTemp("", "belfry-pressure")
	if err != nil {
		return nil, err
	}
	s.data, err = app.Open(ctx, app.Config{DataDir: s.dir})
	if err == nil {
		err = s.publish(ctx, flows)
	}
	if err == nil {
		err = s.serve(ctx, o)
	}
	if err != nil {
		s.stop()
		return nil, err
	}
	return s, nil
}

func (s *server) publish(ctx context.Context, flows []string) error {
	request := authoring.ApplyRequest{Publish: true}
	for i, source := range flows {
		slug := fmt.Sprint("flow-", i)
		document, err := flow.Parse([]byte("name: " + slug + "\n" + source))
		if err != nil {
			return err
		}
		request.Files = append(request.Files, authoring.FlowFile{Slug: slug, Document: document})
		if len(request.Files) < 1000 && i < len(flows)-1 {
			continue
		}
		if _, err := s.data.Flows.Apply(ctx, auth.Actor{Name: "bench", Role: auth.Admin}, request); err != nil {
			return err
		}
		request.Files = nil
	}
	return nil
}

func (s *server) serve(ctx context.Context, o options) error {
	arguments := append([]string{"serve", "--data", s.dir, "--listen", "127.0.0.1:0"}, strings.Fields(o.flags)...)
	process := exec.CommandContext(ctx, o.belfry, arguments...)
	greeting, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for lines := bufio.NewScanner(greeting); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Ready") {
			return nil
		}
	}
	return errors.New("the server did not start")
}

func (s *server) stop() {
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	if s.data != nil {
		_ = s.data.Close()
	}
	_ = os.RemoveAll(s.dir)
}

var peakMemory = regexp.MustCompile(`VmHWM:\s+(\d+)`)

// peakMiB is 0 for a server that has died.
func (s *server) peakMiB() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Process.Pid))
	match := peakMemory.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.Atoi(string(match[1]))
	return kilobytes / 1024
}

// unfinished counts the runs that are queued, running and waiting.
func (s *server) unfinished(ctx context.Context) (map[ledger.Status]int64, error) {
	data, err := store.Open(ctx, store.Options{Dir: s.dir})
	if err != nil {
		return nil, err
	}
	defer func() { _ = data.Close() }()
	return data.Read(ctx).CountUnfinished(ledger.At(time.Now()))
}
