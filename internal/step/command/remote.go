package commandstep

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"belfry/internal/capacity"
	"belfry/internal/connection"
	sshconn "belfry/internal/connection/ssh"
	"belfry/internal/format"
	"belfry/internal/outbound"
	"belfry/internal/remote"
	"belfry/internal/step"
)

// stagingTries allows for a connection that turns out to have died while it was idle.
const stagingTries = 3

// A handle is what any server needs to find a job. It is stored with the run, so it must stay readable.
type handle struct {
	remote.Job
	// Account is where the connection led at the time.
	Account string `json:"account"`
	// Deadline is when the job's timeout passes. It is zero if there is none.
	Deadline time.Time `json:"deadline,omitzero"`
}

func readHandle(text string) (h handle) {
	_ = json.Unmarshal([]byte(text), &h) // Without a folder, the job is found to be gone.
	return h
}

// A remoteProcess is an attempt at a command on another host.
type remoteProcess struct{ *process }

func (p remoteProcess) Do(ctx context.Context, call *step.Call) step.Result {
	leave, err := p.awaitPlace(ctx, call)
	if err != nil {
		return step.Result{Err: err, Retryable: mayPass(err)}
	}
	defer leave()
	h, err := p.stage(ctx, call)
	if err != nil {
		// After a shutdown, the next server stages the job again in the same folder.
		if h.Dir != "" && !errors.Is(err, step.ErrShutdown) {
			p.remove(*call, h.Job)
		}
		return step.Result{Err: err, Retryable: mayPass(err)}
	}
	if call.Timeout > 0 {
		h.Deadline = call.Now().Add(call.Timeout)
	}
	encoded, err := json.Marshal(h)
	if err == nil {
		err = call.Detach(string(encoded))
	}
	if err != nil {
		return step.Result{Err: err}
	}
	return (&follower{action: p.action, handle: h, patience: patiencePastTimeout, leavePlace: leave}).Do(ctx, call)
}

// awaitPlace waits until the host may have one more job. One that is rejoined is there already, and takes no place.
func (p remoteProcess) awaitPlace(ctx context.Context, call *step.Call) (leave func(), err error) {
	var jobs *capacity.Slots[int64]
	err = p.onConnection(ctx, call, func(live *sshconn.Live) error {
		jobs = live.Jobs
		return nil
	})
	if err == nil {
		err = jobs.Await(ctx, "a place on "+p.Host, jobs.Take(call.Version))
	}
	return sync.OnceFunc(func() { jobs.Release(call.Version) }), err
}

// stage puts the job on the host, which has no effect yet.
func (p remoteProcess) stage(ctx context.Context, call *step.Call) (h handle, err error) {
	if call.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, call.Timeout, fmt.Errorf("%w before the command could start on %s", timeoutError(call), p.Host))
		defer cancel()
	}
	spec := p.remoteSpec(call.Timeout)
	for range stagingTries {
		err = p.onHost(ctx, call, func(host *remote.Host) error {
			job, err := host.Stage(ctx, call.AttemptKey, spec)
			h = handle{Job: cmp.Or(job, h.Job), Account: host.Account()}
			return err
		})
		if !errors.Is(err, remote.ErrDropped) {
			break
		}
	}
	return h, err
}

func (p remoteProcess) remoteSpec(timeout time.Duration) remote.Spec {
	spec := remote.Spec{
		User: strings.TrimSpace(p.User), Dir: strings.TrimSpace(p.Dir), Stdin: p.input,
		Timeout: timeout, Grace: stopGrace, LeaveRunning: p.LeaveRunning,
		StdoutLimit: streamLimit(p.stdoutRead), StderrLimit: streamLimit(p.stderrRead),
	}
	for _, v := range p.environment() {
		spec.Env = append(spec.Env, remote.Variable(v))
	}
	words, fromFile := interpreterOf(p.Command)
	if fromFile {
		spec.Command = words
		spec.Script = p.script() + "\n"
	} else {
		spec.Command = shellWords(words, p.script())
	}
	return spec
}

func (a *action) onHost(ctx context.Context, call *step.Call, work func(*remote.Host) error) error {
	return a.onConnection(ctx, call, func(live *sshconn.Live) error { return work(live.Host) })
}

// onConnection looks the connection up each time, so that a job is followed with a new key once an admin has set one.
func (a *action) onConnection(ctx context.Context, call *step.Call, work func(*sshconn.Live) error) error {
	found := false
	result := step.Connected(ctx, call, a.Host, func(live *sshconn.Live) step.Result {
		found = true
		return step.Result{Err: work(live)}
	})
	if _, wrongKey := errors.AsType[*remote.HostKeyError](result.Err); wrongKey {
		return fmt.Errorf("%w; an admin can check and confirm it with Test, under Settings, Connections", result.Err)
	}
	if !found && !errors.Is(result.Err, connection.ErrUnread) {
		return remote.Refusal{Reason: result.Err.Error()}
	}
	return result.Err
}

// mayPass reports whether an error in reaching a host may be gone at the next try.
func mayPass(err error) bool {
	_, refused := errors.AsType[remote.Refusal](err)
	_, wrongKey := errors.AsType[*remote.HostKeyError](err)
	_, barred := errors.AsType[outbound.Refusal](err)
	return !refused && !wrongKey && !barred
}

func timeoutError(call *step.Call) error {
	return fmt.Errorf("%w (%s)", step.ErrTimedOut, format.Duration(call.Timeout))
}

// Rejoin implements step.Rejoiner.
func (a *action) Rejoin(stored, log string) step.Attempt {
	log, trouble, _ := strings.Cut(log, remarkStart+outOfReach)
	return &follower{action: a, handle: readHandle(stored), log: log, trouble: trouble, patience: patienceAfterRestart, unwatched: true, leavePlace: func() {}}
}

// Release implements step.Rejoiner.
func (a *action) Release(call step.Call, stored string) { a.remove(call, readHandle(stored).Job) }

// removalWait is how long a run waits for its files to be removed.
const removalWait = time.Second

// remove leaves nothing of a job. That includes stopping one whose host was out of reach when its run ended.
func (a *action) remove(call step.Call, job remote.Job) {
	ctx, cancel := context.WithTimeout(context.Background(), removalWait)
	defer cancel()
	err := a.onHost(ctx, &call, func(host *remote.Host) error { return host.Remove(ctx, job) })
	if err != nil && call.RemoveLater != nil {
		call.RemoveLater(a.Host, job.Dir)
	}
}
