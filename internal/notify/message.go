// Package notify delivers messages and reports to people: by mail, to chat services and to webhooks.
package notify

import (
	"errors"
	"net/mail"
	"time"

	"belfry/internal/expression"
	"belfry/internal/outbound"
)

// EventNotify is the Event of a step's message.
const EventNotify = "notify"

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

	// The rest is for a step's message. To takes the place of an email channel's recipients.
	To          []*mail.Address
	Table       *expression.Table
	Attachments []Attachment
	// Version is that of the step's flow, on which it depends whom the step may send to.
	Version int64
	// Tell, if set, hears what the channel cannot show. The message says so too.
	Tell func(note string)
}

func (m Message) tell(note string) {
	if m.Tell != nil && note != "" {
		m.Tell(note)
	}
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
