package step

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"belfry/internal/expression"
	"belfry/internal/flow"
	"belfry/internal/secret"
)

const (
	progressEvery = 500 * time.Millisecond
	// stopGrace is how long a command has to tidy up after it is asked to end.
	stopGrace = 2 * time.Second
	// leftoverGrace is how long what a command left running has to finish, or to become a daemon.
	leftoverGrace = time.Second
)

type command struct {
	*flow.Command
	env                    []namedTemplate
	stdin                  expression.Template
	stdoutRead, stderrRead bool
}

func compileCommand(t *templates, c *flow.Command, read func(string) bool) Action {
	return &command{c, t.named(c.Env), t.text(c.Stdin), read("stdout"), read("stderr")}
}

type process struct {
	*command
	variables []pair
	input     string
	mask      *secret.Masker
}

func (c *command) Prepare(scope *expression.Scope, call *Call) (Attempt, error) {
	if call.NoCommands {
		return nil, errors.New(flow.CommandsOff)
	}
	fill := filler{scope: scope}
	p := &process{c, fill.named(c.env), fill.text(c.stdin), call.Mask}
	return p, fill.err
}

func (p *process) Value() any {
	input := map[string]any{"run": p.Run}
	for name, text := range map[string]string{"shell": p.Shell, "dir": p.Dir, "user": p.User, "stdin": excerpt(p.input, p.mask)} {
		if text != "" {
			input[name] = text
		}
	}
	if len(p.variables) > 0 {
		input["env"] = pairsValue(p.variables)
	}
	return input
}

func (p *process) build() (*exec.Cmd, error) {
	as, err := findAccount(p.User)
	if err != nil {
		return nil, err
	}
	shell := strings.Fields(p.Shell)
	if info, err := os.Stat(p.Shell); err == nil && !info.IsDir() {
		shell = []string{p.Shell}
	}
	// A script saved on Windows would give each line's last word a carriage return.
	cmd := shellCommand(shell, strings.ReplaceAll(p.Run, "\r\n", "\n"))
	if cmd.Dir, err = as.folder(strings.TrimSpace(p.Dir)); err != nil {
		return nil, err
	}
	as.assume(cmd)
	cmd.Env = as.environment(cmd.Environ())
	for _, v := range p.variables {
		cmd.Env = append(cmd.Env, strings.TrimSpace(v.name)+"="+v.value)
	}
	if p.input != "" {
		cmd.Stdin = strings.NewReader(p.input)
	}
	cmd.WaitDelay = leftoverGrace
	return cmd, nil
}

func streamClip(read bool) *clip {
	if read {
		return &clip{limit: MaxData}
	}
	return &clip{limit: 2 * logEdge}
}

func (p *process) Do(ctx context.Context, call *Call) Result {
	cmd, err := p.build()
	if err != nil {
		return Result{Err: err}
	}
	log, stdout, stderr := streamClip(false), streamClip(p.stdoutRead), streamClip(p.stderrRead)
	cmd.Stdout, cmd.Stderr = io.MultiWriter(stdout, log), io.MultiWriter(stderr, log)
	group, err := startGroup(cmd)
	if errors.Is(err, syscall.E2BIG) {
		return Result{Err: errors.New("run or a value in env is longer than the system allows; pass large data through stdin")}
	} else if err != nil {
		return Result{Err: fmt.Errorf("the command could not start: %w", err)}
	}
	defer group.kill()
	err = watch(ctx, cmd, group, log, call)

	out, errOut := stdout.text(call.Mask), stderr.text(call.Mask)
	result := Result{
		Output: Plain{map[string]any{"exit_code": cmd.ProcessState.ExitCode(), "stdout": out, "stderr": errOut}},
		Size:   len(out) + len(errOut),
		Log:    log.text(call.Mask),
	}
	switch {
	case errors.Is(err, exec.ErrWaitDelay), err == nil && outstays(group):
		result.Log += "\n… the command left processes running, which were ended with it; add `wait` to wait for them …\n"
	case err != nil:
		result.Err, result.Retryable = exitError(err), true
		return result
	}
	if p.stdoutRead && stdout.size() > MaxData || p.stderrRead && stderr.size() > MaxData {
		result.Err = errors.New("a later step reads this command's output, which is larger than the limit of 10 MiB")
	}
	return result
}

// outstays reports whether a command that has exited still has processes after leftoverGrace.
func outstays(group *processGroup) bool {
	for deadline := time.Now().Add(leftoverGrace); group.lingers(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return true
		}
	}
	return false
}

func exitError(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return fmt.Errorf("exit code %d", exit.ExitCode())
	}
	return err
}

// watch waits for the command, passing its log on as it grows, and ends it if ctx does.
func watch(ctx context.Context, cmd *exec.Cmd, group *processGroup, log *clip, call *Call) error {
	var err error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err = cmd.Wait()
	}()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	for shown := int64(0); ; {
		select {
		case <-exited:
			return err
		case <-ticker.C:
			if size := log.size(); size > shown {
				shown = size
				call.Progress(call.Mask.BeforeCut(log.text(call.Mask)))
			}
		case <-ctx.Done():
			group.terminate()
			select {
			case <-exited:
			case <-time.After(stopGrace):
				group.kill()
				// On Windows, the command may not have joined the group.
				_ = cmd.Process.Kill()
				<-exited
			}
			return context.Cause(ctx)
		}
	}
}
