package commandstep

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
	"belfry/internal/secret"
	"belfry/internal/step"
)

const (
	progressEvery = 500 * time.Millisecond
	// stopGrace is how long a command has to tidy up after it is asked to end, unless a step.Notice gives it longer.
	stopGrace = 2 * time.Second
	// leftoverGrace is how long what a command left running has to finish, or to become a daemon.
	leftoverGrace = time.Second
)

type action struct {
	*Command
	env                    []step.PairTemplate
	stdin                  expression.Template
	stdoutRead, stderrRead bool
	idempotent             bool
}

func (c *Command) Compile(compile *step.Compiler) step.Action {
	return &action{
		Command:    c,
		env:        compile.Pairs(c.Env),
		stdin:      compile.Text(c.Stdin),
		stdoutRead: compile.IsRead("stdout"),
		stderrRead: compile.IsRead("stderr"),
		idempotent: compile.Idempotent,
	}
}

// A process is one attempt at a command.
type process struct {
	*action
	variables []step.Pair
	input     string
	mask      *secret.Masker
	run       step.Run
}

func (a *action) Prepare(scope *expression.Scope, call *step.Call) (step.Attempt, error) {
	if call.NoCommands && !a.isRemote() {
		return nil, errors.New(TurnedOff)
	}
	fill := step.Filler{Scope: scope}
	p := &process{action: a, variables: fill.Pairs(a.env), input: fill.Text(a.stdin), mask: call.Mask, run: call.Run}
	if a.isRemote() {
		return remoteProcess{p}, fill.Err()
	}
	return p, fill.Err()
}

// environment is the variables that the command gets beside its account's. Later ones win.
func (p *process) environment() []step.Pair {
	variables := append(p.run.Variables(), p.variables...)
	for i := range variables {
		variables[i].Name = strings.TrimSpace(variables[i].Name)
	}
	return variables
}

// InputSize implements step.Sizer.
func (p *process) InputSize() int { return len(p.input) }

func (p *process) Value() any {
	input := map[string]any{"run": p.Run}
	for name, text := range map[string]string{"host": p.Host, "shell": p.Shell, "dir": p.Dir, "user": p.User, "stdin": step.Excerpt(p.input, p.mask)} {
		if text != "" {
			input[name] = text
		}
	}
	if len(p.variables) > 0 {
		input["env"] = step.PairsValue(p.variables)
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
	for _, v := range p.environment() {
		cmd.Env = append(cmd.Env, v.Name+"="+v.Value)
	}
	if p.input != "" {
		cmd.Stdin = strings.NewReader(p.input)
	}
	cmd.WaitDelay = leftoverGrace
	return nil
}

func (p *process) Do(ctx context.Context, call *step.Call) step.Result {
	as, err := findAccount(p.User)
	if err != nil {
		return step.Result{Err: err}
	}
	cmd, scriptFile, err := p.interpret(as)
	if err != nil {
		return step.Result{Err: err}
	}
	if scriptFile != "" {
		defer func() { _ = os.Remove(scriptFile) }()
	}
	if err := p.configure(cmd, as); err != nil {
		return step.Result{Err: err}
	}
	written := p.newOutput(ctx)
	cmd.Stdout = io.MultiWriter(written.stdout, written.log)
	cmd.Stderr = io.MultiWriter(written.stderr, written.log)
	endedLeftovers, err := p.execute(ctx, cmd, scriptFile, written.log, call)
	if cmd.Process == nil {
		return step.Result{Err: startError(err, cmd, as)}
	}
	return p.result(ctx, written, ending{code: cmd.ProcessState.ExitCode(), err: exitError(err), leftovers: endedLeftovers}, call.Mask)
}

// execute runs the command to its end, and then ends what it left running or lets go of that.
func (p *process) execute(ctx context.Context, cmd *exec.Cmd, scriptFile string, log *clip, call *step.Call) (endedLeftovers bool, err error) {
	pipes, err := useOutlets(cmd)
	if err != nil {
		return false, err
	}
	group, err := startGroup(cmd, scriptFile)
	if err != nil {
		pipes.close()
		return false, err
	}
	defer group.kill()
	err = watch(ctx, cmd, group, log, call)
	// Something that it left running may hold its input without reading it.
	if errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	held := pipes.drain()
	if p.LeaveRunning && ctx.Err() == nil {
		for _, o := range held {
			o.discardRest()
		}
		group.letGo()
		return false, err
	}
	held.close()
	if err != nil {
		return false, err
	}
	return len(held) > 0 || outstays(group, time.Now().Add(leftoverGrace)), nil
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

// outstays reports whether a command that has exited still has processes at a deadline.
func outstays(group *processGroup, deadline time.Time) bool {
	for group.lingers() {
		if time.Now().After(deadline) {
			return true
		}
		time.Sleep(20 * time.Millisecond)
	}
	return false
}

func exitError(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitCodeError(exit.ExitCode())
	}
	return err
}

// watch waits for the command, passing its log on as it grows, and ends it if ctx does.
func watch(ctx context.Context, cmd *exec.Cmd, group *processGroup, log *clip, call *step.Call) error {
	var err error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		err = cmd.Wait()
	}()
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	var shown int64
	for {
		select {
		case <-exited:
			return err
		case <-ticker.C:
			group.keepWatched()
			if size := log.size(); size > shown {
				shown = size
				showProgress(log, call)
			}
		case <-ctx.Done():
			stop(cmd, group, exited, cleanUpDeadline(ctx))
			return context.Cause(ctx)
		}
	}
}

func cleanUpDeadline(ctx context.Context) time.Time {
	deadline := time.Now().Add(stopGrace)
	if notice, ok := errors.AsType[step.Notice](context.Cause(ctx)); ok && notice.Deadline.After(deadline) {
		return notice.Deadline
	}
	return deadline
}

// stop asks a command to end, and kills what is left of it at a deadline.
func stop(cmd *exec.Cmd, group *processGroup, exited <-chan struct{}, deadline time.Time) {
	group.terminate()
	select {
	case <-exited:
		// A shell dies of the signal at once, while the program that it started may still be cleaning up.
		outstays(group, deadline)
	case <-time.After(time.Until(deadline)):
	}
	group.kill()
	// On Windows, the command may not have joined the group.
	_ = cmd.Process.Kill()
	<-exited
}
