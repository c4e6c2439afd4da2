package commandstep

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"belfry/internal/remote"
	"belfry/internal/step"
)

const (
	// A job whose timeout has passed is given up when its host has been out of reach for one of these.
	// After a restart, the host may be starting too.
	patiencePastTimeout  = 10 * time.Second
	patienceAfterRestart = 2 * time.Minute
	// stopPatience is how long a canceled run waits to hear that its job has ended.
	stopPatience = 20 * time.Second

	outOfReach = "the host is out of reach"
)

// A follower sees a job on another host through, from the moment when its handle is stored.
type follower struct {
	*action
	handle handle
	// log is what was last shown of it, and trouble what was shown after that about reaching the host.
	log, trouble string
	patience     time.Duration
	// unwatched says that there was a time when nobody would have heard of its end.
	unwatched bool
	// leavePlace comes before any wait for memory, as the runs that could free some may need the place.
	leavePlace func()
}

// A report is all that a host has of a job that has ended.
type report struct {
	remote.End
	output
	// account is where the connection leads now.
	account string
	// endedAt is zero unless the news has come late.
	endedAt time.Time
}

// Value is not asked for, as the attempt's input is stored already.
func (f *follower) Value() any { return nil }

func (f *follower) Do(ctx context.Context, call *step.Call) step.Result {
	r, err := f.follow(ctx, call)
	cause := context.Cause(ctx)
	switch {
	case err == nil:
	case errors.Is(cause, step.ErrShutdown):
		return step.Result{Err: cause}
	case cause != nil:
		r, err = f.stop(ctx, call)
		if err != nil {
			const unconfirmed = "%w; %s has not confirmed that the command ended (%s), and Belfry goes on trying to end it"
			return step.Result{Err: fmt.Errorf(unconfirmed, cause, f.Host, err.Error()), Log: f.log}
		}
	default:
		const unknown = "%w with %s out of reach, so the command's result is unknown: %w"
		return step.Result{Err: fmt.Errorf(unknown, timeoutError(call), f.Host, err), Log: f.log, Retryable: f.idempotent}
	}
	f.leavePlace()
	result := f.resultOf(ctx, call, r)
	result.EndedAt = r.endedAt
	return result
}

// follow rides out lost connections. It fails when ctx ends, or the host is out of reach past the job's timeout.
func (f *follower) follow(ctx context.Context, call *step.Call) (report, error) {
	var pause time.Duration
	var lostAt time.Time
	for remote.Sleep(ctx, pause) {
		r, err := f.fetch(ctx, call, func(host *remote.Host) (remote.End, error) {
			return host.Follow(ctx, f.handle.Job, func(log remote.Text) {
				if log.Size > 0 || f.trouble != "" {
					f.log = showProgress(clipOf(log), call)
					f.trouble = ""
				}
			})
		})
		if err == nil || ctx.Err() != nil {
			return r, err
		}
		f.unwatched = true
		dropped := errors.Is(err, remote.ErrDropped)
		if dropped || lostAt.IsZero() {
			lostAt = time.Now()
			pause = 0
		}
		if !f.handle.Deadline.IsZero() && call.Now().After(f.handle.Deadline) && time.Since(lostAt) > f.patience {
			return r, err
		}
		if !dropped && err.Error() != f.trouble {
			f.trouble = err.Error()
			call.Progress(f.log + remark(fmt.Sprintf("%s: %s. The command goes on there, and Belfry keeps trying", outOfReach, f.trouble)))
		}
		pause = remote.Longer(pause)
	}
	return report{}, context.Cause(ctx)
}

// stop is for a ctx that has ended.
func (f *follower) stop(ctx context.Context, call *step.Call) (report, error) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), stopPatience, errors.New("it did not answer in time"))
	defer cancel()
	for {
		r, err := f.fetch(ctx, call, func(host *remote.Host) (remote.End, error) { return host.Stop(ctx, f.handle.Job) })
		if !errors.Is(err, remote.ErrDropped) {
			return r, err
		}
	}
}

// fetch awaits the job's end and reads its output.
func (f *follower) fetch(ctx context.Context, call *step.Call, await func(*remote.Host) (remote.End, error)) (r report, err error) {
	err = f.onHost(ctx, call, func(host *remote.Host) (err error) {
		r.account = host.Account()
		r.End, err = await(host)
		if err == nil && f.unwatched {
			r.endedAt, err = f.lateEnd(ctx, call, host)
		}
		if err == nil {
			r.output, err = f.read(ctx, host)
		}
		return err
	})
	return r, err
}

// lateEnd returns when the job ended, unless that was just now.
func (f *follower) lateEnd(ctx context.Context, call *step.Call, host *remote.Host) (time.Time, error) {
	since, err := host.SinceEnd(ctx, f.handle.Job)
	if since <= time.Second {
		return time.Time{}, err
	}
	return call.Now().Add(-since), nil
}

func (f *follower) read(ctx context.Context, host *remote.Host) (output, error) {
	streams := []remote.Stream{remote.Log, remote.Stdout, remote.Stderr}
	texts, err := host.Read(ctx, f.handle.Job, streams...)
	if err != nil {
		return output{}, err
	}
	written := output{log: clipOf(texts[0]), stdout: clipOf(texts[1]), stderr: clipOf(texts[2])}
	// A stream that a later step reads is needed whole.
	if f.stdoutRead && isCut(texts[1]) {
		written.stdout = streamClip(ctx, true)
		err = host.Copy(ctx, f.handle.Job, remote.Stdout, texts[1].Size, written.stdout)
	}
	if f.stderrRead && isCut(texts[2]) && err == nil {
		written.stderr = streamClip(ctx, true)
		err = host.Copy(ctx, f.handle.Job, remote.Stderr, texts[2].Size, written.stderr)
	}
	if err != nil {
		written.discard()
	}
	return written, err
}

// isCut reports whether the host has more of a stream than it has sent, and that is within the limit.
func isCut(text remote.Text) bool { return !text.Whole() && text.Size <= step.MaxData }

func clipOf(text remote.Text) *clip {
	return &clip{limit: len(text.Head) + len(text.Tail), head: text.Head, tail: text.Tail, total: text.Size}
}

func (f *follower) resultOf(ctx context.Context, call *step.Call, r report) step.Result {
	end := ending{code: -1, leftovers: r.Leftovers}
	switch r.How {
	case remote.Exited:
		end.code = r.Code
		if r.Code != 0 {
			end.err = exitCodeError(r.Code)
		}
	case remote.TimedOut:
		end.err = timeoutError(call)
	case remote.Stopped:
		end.err = context.Cause(ctx)
		if end.err == nil || errors.Is(end.err, step.ErrShutdown) {
			end.err = fmt.Errorf("the command was stopped on %s", f.Host)
		}
	default:
		r.discard()
		return f.failure(call, r)
	}
	result := f.result(ctx, r.output, end, call.Mask)
	if r.Incomplete {
		result.Log += remark(f.Host + " could not store all of the output; its disk may be full")
		if result.Err == nil && (f.stdoutRead || f.stderrRead) {
			result.Err = fmt.Errorf("a later step reads this command's output, and %s could not store all of it", f.Host)
		}
	}
	return result
}

// failure is the result of a job without an exit code.
func (f *follower) failure(call *step.Call, r report) step.Result {
	const unknown = "so it may have done all, some or none of its work"
	result := step.Result{Log: f.log}
	if r.log.size() > 0 {
		result.Log = call.Mask.BeforeCut(r.log.readable(call.Mask))
	}
	user := strings.TrimSpace(f.User)
	switch {
	case r.How == remote.NoUser:
		result.Err = fmt.Errorf("there is no user %q on %s", user, f.Host)
	case r.How == remote.NotRoot:
		result.Err = fmt.Errorf("the command cannot become %s, as the connection %s does not sign in as root; leave user empty, or use sudo in the command", user, f.Host)
	case r.How == remote.NoFolder:
		result.Err = fmt.Errorf("the folder %s does not exist on %s, or may not be entered", strings.TrimSpace(f.Dir), f.Host)
	case r.How == remote.NoInterpreter:
		words, _ := interpreterOf(f.Command)
		result.Err = fmt.Errorf("the interpreter %s does not exist on %s", shellWords(words, "")[0], f.Host)
	case r.How == remote.Gone && r.account != f.handle.Account:
		result.Err = fmt.Errorf("the command was started on %s, and the connection %s now leads to %s; it may still be running there", f.handle.Account, f.Host, r.account)
	case r.How == remote.Gone:
		result.Err = fmt.Errorf("%s has no trace of the command: the host was rebooted or its temporary files were removed, %s", f.Host, unknown)
		result.Retryable = f.idempotent
	default:
		result.Err = fmt.Errorf("the command was cut off on %s without an exit code: the host was rebooted or its processes were killed, %s", f.Host, unknown)
		result.Retryable = f.idempotent
	}
	return result
}
