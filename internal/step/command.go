package step

import (
	"cmp"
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

// configure gives the process its folder, account, variables and input.
func (p *process) configure(cmd *exec.Cmd, as account) (err error) {
	cmd.Dir, err = as.folder(strings.TrimSpace(p.Dir))
	if err != nil {
		return err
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
	return nil
}

func streamClip(read bool) *clip {
	if read {
		return &clip{limit: MaxData}
	}
	return &clip{limit: 2 * logEdge}
}

// streamText keeps a stream exact for a later step. One that only people will see is cleaned as the log is.
func streamText(read bool, stream *clip, mask *secret.Masker) string {
	if read {
		return stream.text(mask)
	}
	return stream.readable(mask)
}

func (p *process) Do(ctx context.Context, call *Call) Result {
	as, err := findAccount(p.User)
	if err != nil {
		return Result{Err: err}
	}
	cmd, scriptFile, err := p.interpret(as)
	if err != nil {
		return Result{Err: err}
	}
	if scriptFile != "" {
		defer func() { _ = os.Remove(scriptFile) }()
	}
	if err := p.configure(cmd, as); err != nil {
		return Result{Err: err}
	}
	log := streamClip(false)
	stdout := streamClip(p.stdoutRead)
	stderr := streamClip(p.stderrRead)
	cmd.Stdout = io.MultiWriter(stdout, log)
	cmd.Stderr = io.MultiWriter(stderr, log)
	endedLeftovers, err := p.execute(ctx, cmd, scriptFile, log, call)
	if cmd.Process == nil {
		return Result{Err: startError(err, cmd, as)}
	}

	out := streamText(p.stdoutRead, stdout, call.Mask)
	errOut := streamText(p.stderrRead, stderr, call.Mask)
	result := Result{
		Output: Plain{map[string]any{"exit_code": cmd.ProcessState.ExitCode(), "stdout": out, "stderr": errOut}},
		Size:   len(out) + len(errOut),
		Log:    log.readable(call.Mask),
	}
	if endedLeftovers {
		result.Log += "\n… the command left processes running, which were ended with it; add `wait` to wait for them, or set leave_running …\n"
	}
	if err != nil {
		result.Err = exitError(err)
		result.Retryable = true
		return result
	}
	result.Err = cmp.Or(checkRead(p.stdoutRead, stdout), checkRead(p.stderrRead, stderr))
	return result
}

// execute runs the command to its end, and then ends what it left running or lets go of that.
func (p *process) execute(ctx context.Context, cmd *exec.Cmd, scriptFile string, log *clip, call *Call) (endedLeftovers bool, err error) {
	if p.LeaveRunning {
		release, err := useOutlets(cmd)
		if err != nil {
			return false, err
		}
		defer release()
	}
	group, err := startGroup(cmd, scriptFile)
	if err != nil {
		return false, err
	}
	defer group.kill()
	err = watch(ctx, cmd, group, log, call)
	pipesHeld := errors.Is(err, exec.ErrWaitDelay)
	if pipesHeld {
		err = nil
	}
	if p.LeaveRunning && ctx.Err() == nil {
		group.letGo()
		return false, err
	}
	return pipesHeld || err == nil && outstays(group), err
}

func startError(err error, cmd *exec.Cmd, as account) error {
	switch {
	case errors.Is(err, syscall.E2BIG):
		return errors.New("run or a value in env is longer than the system allows; pass large data through stdin")
	case errors.Is(err, os.ErrPermission) && cmd.Dir != "":
		return fmt.Errorf("the command could not start: %s may not enter the folder %s", cmp.Or(as.name, "the server's account"), cmd.Dir)
	}
	return fmt.Errorf("the command could not start: %w", err)
}

// checkRead refuses output that a later step reads and would not get as it was written.
func checkRead(read bool, output *clip) error {
	if !read {
		return nil
	}
	if err := output.unfit(); err != nil {
		return fmt.Errorf("a later step reads this command's output, which %w", err)
	}
	return nil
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
				call.Progress(call.Mask.BeforeCut(log.readable(call.Mask)))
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
