// Package notifystep is the kind of step that sends a message to a channel.
package notifystep

import (
	"context"
	"fmt"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/notify"
	"belfry/internal/step"
	"belfry/internal/stepform"
)

var Kind = &step.Kind{
	Name:   "notify",
	Label:  "Notify",
	Icon:   "send",
	About:  "Send mail or a chat message",
	Doc:    "Send a message to a channel.",
	New:    func() step.Spec { return &Notify{} },
	Traits: step.Traits{OpenToEditors: true, NoOutput: true, Reports: true},
}

// Notify sends a message to a channel.
type Notify struct {
	Channel string `json:"channel" doc:"The name of a channel in Settings."`
	Subject string `json:"subject,omitempty" doc:"The message's first line."`
	Message string `json:"message,omitempty" doc:"The rest of the message."`
}

func (n *Notify) Summary() string { return "Channel: " + n.Channel }

func (n *Notify) Form() []stepform.Control {
	return []stepform.Control{
		stepform.Channel{Path: "notify.channel", Label: "Channel", Value: &n.Channel},
		stepform.Line{Path: "notify.subject", Label: "Subject", Value: &n.Subject, KeepSpaces: true},
		stepform.Text{Path: "notify.message", Label: "Message", Value: &n.Message, Rows: 4, Hint: "Type $. to insert a value."},
	}
}

func (n *Notify) Templates(visit step.Visitor) {
	visit.Text("notify.subject", &n.Subject)
	visit.Text("notify.message", &n.Message)
}

func (n *Notify) Outputs() []string { return nil }

func (n *Notify) Check(check *step.Checker) {
	check.Channel("notify.channel", n.Channel)
	if strings.TrimSpace(n.Subject+n.Message) == "" {
		check.Add("notify.message", "write a message or a subject")
	}
}

type action struct {
	channel          string
	subject, message expression.Template
}

func (n *Notify) Compile(compile *step.Compiler) step.Action {
	return action{channel: n.Channel, subject: compile.Text(n.Subject), message: compile.Text(n.Message)}
}

type attempt struct{ channel, subject, message string }

func (a action) Prepare(scope *expression.Scope, _ *step.Call) (step.Attempt, error) {
	fill := step.Filler{Scope: scope}
	filled := attempt{channel: a.channel, subject: fill.Text(a.subject), message: fill.Text(a.message)}
	return filled, fill.Err()
}

func (a attempt) Value() any {
	return map[string]any{"channel": a.channel, "subject": a.subject, "message": a.message}
}

// Do masks secrets in what it sends, because people read it, and it often quotes another step's output.
func (a attempt) Do(ctx context.Context, call *step.Call) step.Result {
	if call.Notify == nil {
		return step.Result{Err: fmt.Errorf("there is no channel named %q", a.channel)}
	}
	err := call.Notify(ctx, a.channel, notify.Message{
		Subject: call.Mask.Text(a.subject),
		Text:    call.Mask.Text(a.message),
		Event:   "notify",
		Key:     call.Key,
	})
	if err == nil {
		return step.Result{}
	}
	retryable, after := notify.Retryable(err)
	return step.Result{Err: err, Retryable: retryable, RetryAfter: after}
}
