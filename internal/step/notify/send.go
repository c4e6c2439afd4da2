package notifystep

import (
	"context"
	"errors"
	"fmt"
	"net/mail"
	"strings"

	"belfry/internal/expression"
	"belfry/internal/notify"
	"belfry/internal/secret"
	"belfry/internal/step"
)

// shownRows is how much of its table a run keeps to look at.
const shownRows = 20

// rowSize and cellSize are roughly what a table's parts take while it is masked and sent.
const rowSize, cellSize = 400, 200

type action struct {
	channel          string
	to               any
	subject, message expression.Template
	table            *expression.Expression
	attachments      []attachmentTemplate
}

type attachmentTemplate struct{ name, content expression.Template }

func (n *Notify) Compile(compile *step.Compiler) step.Action {
	a := action{channel: n.Channel, to: compile.Structure(n.To), subject: compile.Text(n.Subject), message: compile.Text(n.Message)}
	if n.Table != "" {
		a.table = compile.Expression(n.Table)
	}
	for _, file := range n.Attachments {
		a.attachments = append(a.attachments, attachmentTemplate{name: compile.Text(file.Name), content: compile.Text(file.Content)})
	}
	return a
}

type attempt struct {
	channel string
	message notify.Message
	size    int
	// mask keeps a part of a secret from showing where Value cuts a file.
	mask *secret.Masker
}

func (a action) Prepare(scope *expression.Scope, call *step.Call) (step.Attempt, error) {
	fill := step.Filler{Scope: scope}
	message := notify.Message{Event: notify.EventNotify, Subject: fill.Text(a.subject), Text: fill.Text(a.message)}
	for _, file := range a.attachments {
		message.Attachments = append(message.Attachments, notify.Attachment{Name: fill.Text(file.name), Content: fill.Text(file.content)})
	}
	to := fill.Structure(a.to)
	err := fill.Err()
	if err == nil && a.to != nil {
		message.To, err = recipientsOf(to)
		if err != nil {
			err = fmt.Errorf("the recipients: %w", err)
		}
	}
	if err == nil && a.table != nil {
		message.Table = new(expression.Table)
		*message.Table, err = a.table.Table(scope)
	}
	return attempt{channel: a.channel, message: message, size: fill.Size(), mask: call.Mask}, err
}

// recipientsOf refuses to find nobody, as the mail would then go to the channel's own recipients.
func recipientsOf(value any) ([]*mail.Address, error) {
	texts, err := recipientTexts(value)
	if err != nil {
		return nil, err
	}
	to, err := notify.ParseRecipients(texts...)
	if err == nil && len(to) == 0 {
		err = errors.New("there is no address; to send to the channel's own, leave the field out")
	}
	return to, err
}

func recipientTexts(value any) (texts []string, err error) {
	switch value := value.(type) {
	case nil:
	case string:
		texts = []string{value}
	case []any:
		for _, item := range value {
			inner, err := recipientTexts(item)
			if err != nil {
				return nil, err
			}
			texts = append(texts, inner...)
		}
	default:
		err = errors.New("give text or a list of addresses")
	}
	return texts, err
}

// InputSize counts the files again as they are encoded. A table keeps its rows in memory, which no step's output may count any more.
func (a attempt) InputSize() int {
	size := 4 * a.size
	if table := a.message.Table; table != nil {
		size += table.Len * (rowSize + cellSize*len(table.Columns))
	}
	return size
}

func (a attempt) Value() any {
	shown := map[string]any{"channel": a.channel, "subject": a.message.Subject, "message": a.message.Text}
	var to, files []any
	for _, address := range a.message.To {
		to = append(to, address.Address)
	}
	if to != nil {
		shown["to"] = to
	}
	for _, file := range a.message.Attachments {
		files = append(files, map[string]any{"name": file.Name, "bytes": len(file.Content), "content": step.Excerpt(file.Content, a.mask)})
	}
	if files != nil {
		shown["attachments"] = files
	}
	if table := a.message.Table; table != nil {
		first, _, _ := expression.Plain(table.First(shownRows)) // rows that are too large show as null
		shown["table"] = map[string]any{"count": table.Len, "first_rows": first}
	}
	return shown
}

// Do masks secrets in what it sends, because people read it, and it often quotes another step's output.
func (a attempt) Do(ctx context.Context, call *step.Call) step.Result {
	if call.Notify == nil {
		return step.Result{Err: fmt.Errorf("there is no channel named %q", a.channel)}
	}
	message, err := masked(a.message, call.Mask)
	if err != nil {
		return step.Result{Err: err}
	}
	var log strings.Builder
	message.Key = call.Key
	message.Version = call.Version
	message.Tell = func(note string) { log.WriteString(note + "\n") }
	err = call.Notify(ctx, a.channel, message)
	if err == nil {
		return step.Result{Log: log.String()}
	}
	retryable, after := notify.Retryable(err)
	return step.Result{Err: err, Retryable: retryable, RetryAfter: after}
}

func masked(plain notify.Message, mask *secret.Masker) (notify.Message, error) {
	message := notify.Message{Event: plain.Event, Subject: mask.Text(plain.Subject), Text: mask.Text(plain.Text), Table: plain.Table}
	for _, address := range plain.To {
		message.To = append(message.To, &mail.Address{Name: mask.Text(address.Name), Address: address.Address})
	}
	for _, file := range plain.Attachments {
		name, err := notify.FileName(mask.Text(file.Name))
		if err != nil {
			return message, err
		}
		message.Attachments = append(message.Attachments, notify.Attachment{Name: name, Content: mask.Text(file.Content)})
	}
	if plain.Table != nil && mask != nil {
		message.Table = new(plain.Table.Changed(func(value any) any {
			hidden, _ := mask.Value(value)
			return hidden
		}))
	}
	return message, nil
}
