package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"time"

	"belfry/internal/importer"
)

// largestCrontab is nearly at both limits, of size and of lines.
func largestCrontab() []byte {
	file := []byte("PATH=/usr/local/bin:/usr/bin:/bin\n")
	for i := 0; len(file) < importer.MaxBytes-100; i++ {
		file = fmt.Appendf(file, "%02d %02d * * * /usr/local/bin/job --customer %06d -q -n\n", i%60, i/60%24, i)
	}
	return file
}

// measureCrontab reports the peak memory of a dry run by each way in, each in a new process.
func measureCrontab(ctx context.Context, o options) error {
	file := largestCrontab()
	var form bytes.Buffer
	fields := multipart.NewWriter(&form)
	_ = fields.WriteField("timezone", "UTC") // writing to memory does not fail
	upload, _ := fields.CreateFormFile("file", "crontab")
	_, _ = upload.Write(file)
	_ = fields.Close()
	if err := dryRunOnServer(ctx, o, "page", "/import", fields.FormDataContentType(), &form); err != nil {
		return err
	}
	if err := dryRunOnServer(ctx, o, "api", "/api/v1/import?dry_run=true&timezone=UTC", "text/plain", bytes.NewReader(file)); err != nil {
		return err
	}
	return dryRunInCommand(ctx, o, file)
}

func dryRunOnServer(ctx context.Context, o options, way, path, contentType string, body io.Reader) error {
	c, err := emptyCluster(ctx, o)
	if err != nil {
		return err
	}
	defer c.stop()
	began := time.Now()
	if err := c.send(ctx, http.DefaultClient, http.MethodPost, path, contentType, body); err != nil {
		return err
	}
	after, err := c.usage(ctx)
	printDryRun(way, time.Since(began), after.peakMiB)
	return err
}

func dryRunInCommand(ctx context.Context, o options, file []byte) error {
	command := exec.CommandContext(ctx, o.belfry, "import", "-", "--tz", "UTC", "--dry-run")
	command.Stdin = bytes.NewReader(file)
	began := time.Now()
	if err := command.Start(); err != nil {
		return err
	}
	ended := make(chan error)
	go func() { ended <- command.Wait() }()
	peakMiB := 0.0
	for {
		select {
		case err := <-ended:
			printDryRun("command", time.Since(began), peakMiB)
			return err
		case <-time.After(20 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid))
			peakMiB = max(peakMiB, figure(status, "VmHWM:")/1024)
		}
	}
}

func printDryRun(way string, took time.Duration, peakMiB float64) {
	fmt.Fprintf(os.Stdout, "crontab   way=%s seconds=%.0f peak_mib=%.0f\n", way, took.Seconds(), peakMiB)
}
