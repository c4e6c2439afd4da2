package commandstep

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// An outlet is the pipe of a command's standard output or error. Unlike those of os/exec, it can
// stay open after the command, since a process that writes to a closed pipe dies.
type outlet struct {
	reader, writer *os.File
	// drained is closed when no more is being read.
	drained chan struct{}
}

// useOutlets puts outlets between a command and its writers. Call release when it has exited.
func useOutlets(cmd *exec.Cmd) (release func(), err error) {
	stdout, err := openOutlet(cmd.Stdout)
	if err != nil {
		return nil, err
	}
	stderr, err := openOutlet(cmd.Stderr)
	if err != nil {
		stdout.release()
		return nil, err
	}
	cmd.Stdout = stdout.writer
	cmd.Stderr = stderr.writer
	return func() {
		var both sync.WaitGroup
		both.Go(stdout.release)
		both.Go(stderr.release)
		both.Wait()
	}, nil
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

// release reads on until every process has closed the pipe or leftoverGrace has passed. What is
// written after that is thrown away.
func (o *outlet) release() {
	_ = o.writer.Close()
	select {
	case <-o.drained:
		_ = o.reader.Close()
	case <-time.After(leftoverGrace):
		o.discardRest()
	}
}
