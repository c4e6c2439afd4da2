package step

import (
	"context"
	"fmt"

	"belfry/internal/expression"
	"belfry/internal/notify"
)

type message struct {
	channel       string
	subject, text expression.Template
}

type filledMessage struct{ channel, subject, text string }

func (m message) Prepare(scope *expression.Scope, _ *Call) (Attempt, error) {
	fill := filler{scope: scope}
	filled := filledMessage{m.channel, fill.text(m.subject), fill.text(m.text)}
	return filled, fill.err
}

func (m filledMessage) Value() any {
	return map[string]any{"channel": m.channel, "subject": m.subject, "message": m.text}
}

// Do masks secrets in what it sends, because people read it, and it often quotes another step's output.
func (m filledMessage) Do(ctx context.Context, call *Call) Result {
	if call.Notify == nil {
		return Result{Err: fmt.Errorf("there is no channel named %q", m.channel)}
	}
	err := call.Notify(ctx, m.channel, notify.Message{
		Subject: call.Mask.Text(m.subject), Text: call.Mask.Text(m.text), Event: "notify", Key: call.Key,
	})
	if err == nil {
		return Result{}
	}
	retryable, after := notify.Retryable(err)
	return Result{Err: err, Retryable: retryable, RetryAfter: after}
}
