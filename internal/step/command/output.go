package commandstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"belfry/internal/capacity"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// An output is what a command has written, on the server or on another host.
type output struct {
	log, stdout, stderr *clip
}

// An ending is how a command that had started came to its end.
type ending struct {
	// code is -1 unless it exited.
	code int
	// err is nil for an exit code of 0.
	err error
	// leftovers says that it left processes running, which were ended.
	leftovers bool
}

func exitCodeError(code int) error { return fmt.Errorf("exit code %d", code) }

func (a *action) newOutput(ctx context.Context) output {
	return output{log: streamClip(ctx, false), stdout: streamClip(ctx, a.stdoutRead), stderr: streamClip(ctx, a.stderrRead)}
}

// streamLimit is the size up to which a stream is kept whole.
func streamLimit(read bool) int {
	if read {
		return step.MaxData
	}
	return 2 * step.LogEdge
}

// streamClip keeps a stream that a later step reads on disk, so that commands cannot fill the memory faster than their runs go on.
func streamClip(ctx context.Context, read bool) *clip {
	c := &clip{limit: streamLimit(read)}
	if read {
		c.file = capacity.NewSpoolFile(ctx)
	}
	return c
}

// discard is for output that will not become a result.
func (o output) discard() { _ = errors.Join(o.stdout.load(), o.stderr.load()) }

// showProgress passes on the log so far, which may end in the middle of a secret.
func showProgress(log *clip, call *step.Call) string {
	text := call.Mask.BeforeCut(log.readable(call.Mask))
	call.Progress(text)
	return text
}

func (a *action) result(ctx context.Context, written output, end ending, mask *secret.Masker) step.Result {
	if err := loadStreams(ctx, written.stdout, written.stderr); err != nil {
		return step.Result{Err: err, Log: written.log.readable(mask)}
	}
	stdout := streamText(a.stdoutRead, written.stdout, mask)
	stderr := streamText(a.stderrRead, written.stderr, mask)
	result := step.Result{
		Output: step.Plain{Is: map[string]any{"exit_code": end.code, "stdout": stdout, "stderr": stderr}},
		Size:   len(stdout) + len(stderr),
		Log:    written.log.readable(mask),
	}
	if end.leftovers {
		result.Log += remark("the command left processes running, which were ended with it; add `wait` to wait for them, or set leave_running")
	}
	if end.err != nil {
		result.Err = end.err
		result.Retryable = true
		return result
	}
	result.Err = cmp.Or(checkRead(a.stdoutRead, written.stdout), checkRead(a.stderrRead, written.stderr))
	return result
}

// remark is a line of Belfry's own in a log.
func remark(text string) string { return remarkStart + text + " …\n" }

const remarkStart = "\n… "

// streamText keeps a stream exact for a later step. One that only people will see is cleaned as the log is.
func streamText(read bool, stream *clip, mask *secret.Masker) string {
	if read {
		return stream.text(mask)
	}
	return stream.readable(mask)
}

// checkRead refuses output that a later step reads and would not get as it was written.
func checkRead(read bool, stream *clip) error {
	if !read {
		return nil
	}
	if err := stream.unfit(); err != nil {
		return fmt.Errorf("a later step reads this command's output, which %w", err)
	}
	return nil
}
