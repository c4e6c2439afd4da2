package notify

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"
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
	return object{"event": m.Event, "subject": m.Subject, "message": m.Text, "link": m.Link}
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// Slack wants &, < and > escaped, and advises at most 4,000 characters. Unfurling would have it fetch any address in a log.
func slack(m Message) object {
	text := slackEscapes.Replace(lines(m.Subject, fit(m.Text, 3400), m.Link))
	return object{"text": text, "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}
}

var discordEscapes = strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "~", `\~`, "`", "\\`", "|", `\|`, "[", `\[`, "<", `\<`, ">", `\>`, "#", `\#`)

// Discord takes 2,000 characters of Markdown, and reports a failure only if asked to wait.
func discord(address *url.URL, m Message) object {
	query := address.Query()
	query.Set("wait", "true")
	address.RawQuery = query.Encode()
	var content string
	for room := 2000; ; room = room * 9 / 10 {
		content = lines(discordEscapes.Replace(lines(m.Subject, fit(m.Text, room))), m.Link)
		if len(content) <= 2000 || room < 100 {
			break
		}
	}
	const suppressEmbeds = 1 << 2
	return object{"content": content, "allowed_mentions": object{"parse": []string{}}, "flags": suppressEmbeds}
}

// A Teams workflow takes an Adaptive Card of at most 28 KB. A TextRun, unlike a TextBlock, is not Markdown.
func teams(m Message) object {
	var body []object
	add := func(text, weight, spacing string) {
		if strings.TrimSpace(text) != "" {
			body = append(body, object{"type": "RichTextBlock", "spacing": spacing, "inlines": []object{{"type": "TextRun", "text": text, "weight": weight}}})
		}
	}
	add(m.Subject, "Bolder", "Default")
	for _, line := range strings.SplitN(fit(m.Text, 3400), "\n", 40) {
		add(line, "Default", "Small")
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
	body := object{"topic": topic, "message": cmp.Or(fit(m.Text, 3400), m.Subject)}
	if m.Text != "" {
		body["title"] = m.Subject
	}
	if m.Link != "" {
		body["click"] = m.Link
	}
	return body
}
