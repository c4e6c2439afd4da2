// Package notifystep is the kind of step that sends a message to a channel.
package notifystep

import (
	"net/mail"
	"strings"

	"belfry/internal/notify"
	"belfry/internal/problem"
	"belfry/internal/step"
)

const maxAttachments = 10

var Kind = &step.Kind{
	Name:       "notify",
	Label:      "Notify",
	Icon:       "send",
	About:      "Send mail or a chat message",
	Doc:        "Send a message to a channel.",
	New:        func() step.Spec { return &Notify{} },
	Traits:     step.Traits{OpenToEditors: true, NoOutput: true, Reports: true},
	MergeWhole: []string{"to"},
}

// Notify sends a message to a channel.
type Notify struct {
	Channel     string       `json:"channel" doc:"The name of a channel in Settings."`
	To          any          `json:"to,omitempty" doc:"Recipients in place of an email channel's own: text with commas between them, or a list."`
	Subject     string       `json:"subject,omitempty" doc:"The message's first line."`
	Message     string       `json:"message,omitempty" doc:"The rest of the message."`
	OnChange    string       `json:"on_change,omitempty" doc:"An expression. The message is sent only when its value differs from the last time."`
	Table       string       `json:"table,omitempty" doc:"An expression for a list of objects, which is shown below the message."`
	Attachments []Attachment `json:"attachments,omitempty" doc:"Files of text, for email and webhook channels."`
}

// An Attachment is a file of text.
type Attachment struct {
	Name    string `json:"name" doc:"The file's name, such as report.csv."`
	Content string `json:"content" doc:"Its text, such as {{ toCSV($.steps.query.rows) }}."`
}

func (n *Notify) Summary() string {
	if n.OnChange != "" {
		return "On a change: " + n.Channel
	}
	return "Channel: " + n.Channel
}

const onChangePath = "notify.on_change"

// Watched implements step.Watcher.
func (n *Notify) Watched() string { return n.OnChange }

// AddressedChannel implements step.Addresser.
func (n *Notify) AddressedChannel() string {
	if n.To == nil {
		return ""
	}
	return n.Channel
}

func attachmentPath(i int, field string) string {
	return problem.Field(problem.Item("notify.attachments", i), field)
}

func (n *Notify) Templates(visit step.Visitor) {
	visit.Structure("notify.to", &n.To)
	visit.Text("notify.subject", &n.Subject)
	visit.Text("notify.message", &n.Message)
	if n.OnChange != "" {
		visit.Expression(onChangePath, &n.OnChange)
	}
	if n.Table != "" {
		visit.Expression("notify.table", &n.Table)
	}
	for i := range n.Attachments {
		visit.Text(attachmentPath(i, "name"), &n.Attachments[i].Name)
		visit.Text(attachmentPath(i, "content"), &n.Attachments[i].Content)
	}
}

func (n *Notify) Outputs() []string { return nil }

func (n *Notify) Check(check *step.Checker) {
	check.Channel("notify.channel", n.Channel)
	if strings.TrimSpace(n.Subject+n.Message+n.Table) == "" && len(n.Attachments) == 0 {
		check.Add("notify.message", "write a message or a subject")
	}
	if n.OnChange != "" && check.ForEach != "" {
		check.Add(onChangePath, "each item would replace the one before; watch the whole list, in a step without for_each")
	}
	if switched := strings.ToLower(strings.TrimSpace(n.OnChange)); switched == "true" || switched == "false" {
		check.Add(onChangePath, "%s never changes; name the value to watch, such as $.steps.look.body", switched)
	}
	if n.To != nil {
		check.AddError("notify.to", n.checkRecipients(check.Env))
	}
	if len(n.Attachments) > maxAttachments {
		check.Add(attachmentPath(maxAttachments, "name"), "a message takes at most %d files", maxAttachments)
	}
	for i, file := range n.Attachments {
		if !hasExpression(file.Name) {
			_, err := notify.FileName(file.Name)
			check.AddError(attachmentPath(i, "name"), err)
		}
		if strings.TrimSpace(file.Content) == "" {
			check.Add(attachmentPath(i, "content"), "give the file's text")
		} else if strings.HasPrefix(file.Content, "toCSV(") || strings.HasPrefix(file.Content, "$.") {
			check.Add(attachmentPath(i, "content"), "put the expression between {{ and }}")
		}
	}
}

func hasExpression(text string) bool { return strings.Contains(text, "{{") }

// checkRecipients checks those that are written out. The rest are known only to a run.
func (n *Notify) checkRecipients(env step.Env) error {
	texts, err := recipientTexts(n.To)
	if err != nil {
		return err
	}
	var written []string
	for _, text := range texts {
		if !hasExpression(text) {
			written = append(written, text)
		}
	}
	var to []*mail.Address
	if len(written) == len(texts) {
		to, err = recipientsOf(n.To)
	} else {
		to, err = notify.ParseRecipients(written...)
	}
	if err != nil || env.Recipients == nil {
		return err
	}
	return env.Recipients(n.Channel, to)
}
