package notifystep

import (
	"cmp"
	"strings"

	"belfry/internal/format"
	"belfry/internal/stepform"
)

func (n *Notify) Form() []stepform.Control {
	return []stepform.Control{
		stepform.Channel{Path: "notify.channel", Label: "Channel", Value: &n.Channel},
		stepform.Line{Path: "notify.subject", Label: "Subject", Value: &n.Subject, KeepSpaces: true},
		stepform.Text{Path: "notify.message", Label: "Message", Value: &n.Message, Rows: 4, Hint: "Type $. to insert a value."},
		stepform.Line{
			Path: onChangePath, Label: "Only when this changes", Value: &n.OnChange, Placeholder: "Always send",
			Hint: "A value, such as $.steps.look.body. The first run only notes it.",
		},
		n.fold(
			stepform.Words{Path: "notify.to", Label: "To", Value: &n.To, Placeholder: "The channel's own", Hint: "For an email channel. Put commas between addresses."},
			stepform.Line{Path: "notify.table", Label: "Table", Value: &n.Table, Placeholder: "$.steps.query.rows", Hint: "A list of objects, shown below the message."},
			n.attachmentList(),
		),
	}
}

func (n *Notify) fold(controls ...stepform.Control) stepform.Fold {
	return stepform.Fold{
		Path: "notify.attachments", Also: []string{"notify.to", "notify.table"},
		Title: "Recipients, table and files", Summary: n.extras(), Controls: controls,
	}
}

// extras says what the form's fold holds.
func (n *Notify) extras() string {
	var parts []string
	if n.To != nil {
		parts = append(parts, "To "+stepform.ShowWords(n.To))
	}
	if n.Table != "" {
		parts = append(parts, "A table")
	}
	if len(n.Attachments) > 0 {
		parts = append(parts, format.Plural(len(n.Attachments), "file"))
	}
	return cmp.Or(strings.Join(parts, " · "), "None")
}

func (n *Notify) attachmentList() stepform.List {
	list := stepform.List{
		Path: "notify.attachments", Label: "Files", Noun: "File", Hint: "Chat services take no files, and say so in the message.",
		Columns: []stepform.Column{{Name: "name", Placeholder: "report.csv"}, {Name: "content", Placeholder: "{{ toCSV($.steps.query.rows) }}"}},
		Store: func(rows [][]string) {
			n.Attachments = nil
			for _, row := range rows {
				n.Attachments = append(n.Attachments, Attachment{Name: row[0], Content: row[1]})
			}
		},
	}
	for _, file := range n.Attachments {
		list.Rows = append(list.Rows, []string{file.Name, file.Content})
	}
	return list
}
