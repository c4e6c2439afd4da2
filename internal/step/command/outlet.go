package commandstep

import (
	"context"
	"io"
	"os"
	"os/exec"
)

// An outlet is the pipe of a command's standard output or error. Unlike those of os/exec, it can
// stay open after the command, since a process that writes to a closed pipe dies.
type outlet struct {
	reader, writer *os.File
	// drained is closed when no more is being read.
	drained chan struct{}
}

// outlets are those of one command.
type outlets []*outlet

// useOutlets puts outlets between a command and its writers.
func useOutlets(cmd *exec.Cmd) (outlets, error) {
	stdout, err := openOutlet(cmd.Stdout)
	if err != nil {
		return nil, err
	}
	stderr, err := openOutlet(cmd.Stderr)
	if err != nil {
		outlets{stdout}.close()
		return nil, err
	}
	cmd.Stdout = stdout.writer
	cmd.Stderr = stderr.writer
	return outlets{stdout, stderr}, nil
}

func openOutlet(into io.Writer) (*outlet, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	o := &outlet{reader: reader, writer: writer, drained: make(chan struct{})}
	go func() {
		defer close(o.drained)
		_, _ = io.Copy(into, reader)
	}()
	return o, nil
}

// drain reads on until every process has closed the pipes or leftoverGrace has passed, and returns those still held.
func (all outlets) drain() (held outlets) {
	ctx, cancel := context.WithTimeout(context.Background(), leftoverGrace)
	defer cancel()
	for _, o := range all {
		_ = o.writer.Close()
	}
	for _, o := range all {
		select {
		case <-o.drained:
		case <-ctx.Done():
		}
		select {
		case <-o.drained:
			_ = o.reader.Close()
		default:
			held = append(held, o)
		}
	}
	return held
}

func (all outlets) close() {
	for _, o := range all {
		_ = o.writer.Close()
		_ = o.reader.Close()
		<-o.drained
	}
}
