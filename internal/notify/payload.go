package notify

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"belfry/internal/expression"
)

type object = map[string]any

// payload returns the JSON that a kind of channel expects, and adjusts the address where it must.
func payload(kind string, address *url.URL, m Message) object {
	switch kind {
	case Slack:
		return slack(m)
	case Discord:
		return discord(address, m)
	case Teams:
		return teams(m)
	case Ntfy:
		return ntfy(address, m)
	}
	return webhookReport(object{"event": m.Event, "subject": m.Subject, "message": m.Text, "link": m.Link}, m)
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Slack wants &, < and > escaped, and advises at most 4,000 characters. Unfurling would have it fetch any address in a log.
func slack(m Message) object {
	const room = 3400
	head := lines(m.Subject, m.fitted(textRoom(m, room)))
	report := reportOf(m, func(table string) bool {
		return len(table) < 3000 && len(slackEscapes.Replace(head+table)) <= room
	})
	text := slackEscapes.Replace(lines(head, report.table, report.notes, m.Link))
	body := object{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
	if report.table == "" {
		return body
	}
	// With blocks, the text is only for notifications. Rich text is not markup, and needs no escapes.
	var parts []object
	add := func(kind, text string) {
		if text != "" {
			parts = append(parts, object{"type": kind, "elements": []object{{"type": "text", "text": text}}})
		}
	}
	add("rich_text_section", head)
	add("rich_text_preformatted", report.table)
	add("rich_text_section", report.notes)
	body["blocks"] = []object{{"type": "rich_text", "elements": parts}}
	return body
}

var discordEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "[", `\[`, "<", `\<`, ">", `\>`, "#", `\#`)

// Discord takes 2,000 characters of Markdown, and reports a failure only if asked to wait.
func discord(address *url.URL, m Message) object {
	query := address.Query()
	query.Set("wait", "true")
	address.RawQuery = query.Encode()
	const limit = 2000
	headOf := func(text string) string { return lines(discordEscapes.Replace(lines(m.Subject, text)), m.Link) }
	room := limit
	for room >= 100 && len(headOf(fit(m.Text, room))) > textRoom(m, limit) {
		room = room * 9 / 10
	}
	head := headOf(m.fitted(room))
	report := reportOf(m, func(table string) bool { return len(head)+len(fenced(table))+notesRoom <= limit })
	content := lines(head, fenced(report.table), fit(discordEscapes.Replace(report.notes), notesRoom-2))
	const suppressEmbeds = 1 << 2
	return object{"content": content, "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds}
}

// fenced makes a block of code, in which nothing is markup but the fence that would end it.
func fenced(text string) string {
	if text == "" {
		return ""
	}
	return "```\n" + strings.ReplaceAll(text, "`", "`\u200b") + "\n```"
}

// keptSpaces survives being shown as HTML.
var keptSpaces = strings.NewReplacer("  ", "\u00a0\u00a0")

// A Teams workflow takes an Adaptive Card of at most 28 KB. A TextRun, unlike a TextBlock, is not Markdown.
func teams(m Message) object {
	var body []object
	add := func(text, weight, spacing string) {
		if strings.TrimSpace(text) != "" {
			body = append(body, object{"type": "RichTextBlock", "spacing": spacing, "inlines": []object{{"type": "TextRun", "text": text, "weight": weight}}})
		}
	}
	add(m.Subject, "Bolder", "Default")
	for _, line := range strings.SplitN(m.fitted(3400), "\n", 40) {
		add(line, "Default", "Small")
	}
	report := reportOf(m, func(table string) bool {
		const lineCost = 130
		return len(expression.AppendJSON(nil, keptSpaces.Replace(table)))+lineCost*strings.Count(table, "\n") <= 13_000
	})
	for line := range strings.Lines(report.table) {
		run := object{"type": "TextRun", "text": cmp.Or(keptSpaces.Replace(strings.TrimSuffix(line, "\n")), "\u00a0"), "fontType": "Monospace"}
		body = append(body, object{"type": "RichTextBlock", "spacing": "None", "inlines": []object{run}})
	}
	for note := range strings.SplitSeq(report.notes, "\n") {
		add(note, "Default", "Small")
	}
	card := object{"$schema": "http://adaptivecards.io/schemas/adaptive-card.json", "type": "AdaptiveCard", "version": "1.2", "body": body}
	if m.Link != "" {
		card["actions"] = []object{{"type": "Action.OpenUrl", "title": "Open in Belfry", "url": m.Link}}
	}
	return object{"type": "message", "attachments": []object{{"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": nil, "content": card}}}
}

// ntfy takes up to 8 KiB of JSON at its root, with the topic inside, and makes a message past 4,096 bytes an attachment.
func ntfy(address *url.URL, m Message) object {
	root, topic := path.Split(strings.TrimSuffix(address.Path, "/"))
	address.Path = root
	address.RawPath = ""
	const room = 3400
	text := m.fitted(textRoom(m, room))
	report := reportOf(m, func(table string) bool { return len(text)+len(table)+notesRoom <= room })
	text = lines(text, report.table, report.notes)
	body := object{"topic": topic, "message": cmp.Or(text, m.Subject)}
	if text != "" {
		body["title"] = m.Subject
	}
	if m.Link != "" {
		body["click"] = m.Link
	}
	return body
}
