package notify

import (
	"fmt"
	"strings"

	"belfry/internal/expression"
)

const (
	mostChatRows    = 100
	longestChatCell = 60
	// notesRoom is the most that a report's notes take.
	notesRoom = 400
)

// A chatReport is what a chat service is shown of a message's table and attachments.
type chatReport struct {
	// table is for a font of fixed width, and notes says what is missing. Neither is escaped yet.
	table, notes string
}

// reportOf shows as many rows as fit, and tells the message's sender what does not.
func reportOf(m Message, fits func(table string) bool) chatReport {
	var report chatReport
	var notes []string
	if m.Table != nil {
		whole := gridOf(m.Table, mostChatRows, expression.MaxValue)
		shown, _ := whole.shortened(longestChatCell)
		for len(shown.Rows) > 0 && !fits(shown.text()) {
			shown.Rows = shown.Rows[:len(shown.Rows)-1]
		}
		report.table = shown.text()
		notes = append(notes, shown.note())
		whole.Rows = whole.Rows[:len(shown.Rows)]
		if _, cut := whole.shortened(longestChatCell); cut {
			notes = append(notes, fmt.Sprintf("Values are cut at %d characters.", longestChatCell))
		}
	}
	if len(m.Attachments) > 0 {
		var names []string
		for _, file := range m.Attachments {
			names = append(names, file.Name)
		}
		notes = append(notes, "Not attached, as this channel takes no files: "+fit(strings.Join(names, ", "), notesRoom/2))
	}
	report.notes = lines(notes...)
	m.tell(report.notes)
	return report
}

// textRoom is how much of a service's room the message's own text may take.
func textRoom(m Message, room int) int {
	switch {
	case m.Table != nil:
		return (room - notesRoom) / 2
	case len(m.Attachments) > 0:
		return room - notesRoom
	}
	return room
}

// fitted is the message's text within some room. Its sender is told of a cut, which its readers see as an ellipsis.
func (m Message) fitted(room int) string {
	if len(m.Text) > room {
		m.tell("The message is too long for this channel, so its middle is left out.")
	}
	return fit(m.Text, room)
}

// webhookReport adds the whole table and the attachments, for a program to read.
func webhookReport(body object, m Message) object {
	if m.Table != nil {
		body["columns"] = append([]string{}, m.Table.Columns...)
		body["table"] = m.Table.List()
	}
	var files []object
	for _, file := range m.Attachments {
		files = append(files, object{"name": file.Name, "content": file.Content})
	}
	if files != nil {
		body["attachments"] = files
	}
	return body
}
