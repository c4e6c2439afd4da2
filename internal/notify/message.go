// Package notify delivers short messages to people: by mail, to chat services and to webhooks.
package notify

import (
	"errors"
	"time"

	"belfry/internal/outbound"
)

// A Message is plain text. No channel reads markup or mentions in it.
type Message struct {
	Subject, Text string
	// Link is the address of a page that says more, if there is one.
	Link string
	// Event is "notify", "test", "alert", "recovery" or "digest", for a webhook's receiver.
	Event string
	// Key stays the same when one message is sent again.
	Key string
	// Recipient narrows a mail to one of its channel's addresses. Nothing is sent if the channel no longer has it.
	Recipient string
}

// A Rejection is a channel's answer that it did not take a message.
type Rejection struct {
	Reason string
	// Passing is set if the same message may be taken later, after RetryAfter if that is given.
	Passing    bool
	RetryAfter time.Duration
	// Partial says that only some of a mail channel's recipients are without it, so sending it to all again would repeat it.
	// PutOff lists those of them for whom the server may take it later.
	Partial bool
	PutOff  []string
}

func (r *Rejection) Error() string { return r.Reason }

// Retryable reports whether sending again may succeed, and how long the channel asked to be left alone.
func Retryable(err error) (bool, time.Duration) {
	if rejection, ok := errors.AsType[*Rejection](err); ok {
		return rejection.Passing, rejection.RetryAfter
	}
	_, refused := errors.AsType[outbound.Refusal](err)
	return !refused, 0
}
