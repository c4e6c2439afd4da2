package notify

import (
	"cmp"
	"encoding/base64"
	"html/template"
	"math"
	netmail "net/mail"
	"slices"
	"strings"

	"github.com/wneessen/go-mail"

	"belfry/internal/outbound"
)

// A mail's table stays within what a mail program shows without trouble.
const (
	mostMailRows  = 2000
	mailTableRoom = 512 << 10
)

// letterHTML has its styles on its elements, as mail programs drop style sheets.
var letterHTML = template.Must(template.New("").Parse(`<!doctype html>
<html><body style="font-family:sans-serif;font-size:14px">
{{with .Text}}<p style="white-space:pre-wrap">{{range $i, $line := .}}{{if $i}}<br>{{end}}{{$line}}{{end}}</p>
{{end}}{{if .Rows}}<table border="1" cellpadding="6" cellspacing="0" style="border-collapse:collapse;border-color:#ccc">
<thead><tr style="background:#f2f2f2;color:#000">{{range $i, $name := .Columns}}<th align="{{if index $.Numeric $i}}right{{else}}left{{end}}">{{$name}}</th>{{end}}</tr></thead>
<tbody style="white-space:pre-line">{{range .Rows}}<tr>{{range $i, $cell := .}}<td{{if index $.Numeric $i}} align="right"{{end}}>{{$cell}}</td>{{end}}</tr>
{{end}}</tbody></table>
{{end}}{{with .Note}}<p>{{.}}</p>
{{end}}</body></html>
`))

func compose(c Channel, m Message) (*mail.Msg, error) {
	to := m.To
	if len(to) == 0 {
		var err error
		if to, err = netmail.ParseAddressList(c.To); err != nil {
			return nil, err
		}
	}
	letter := mail.NewMsg()
	letter.SetUserAgent(outbound.UserAgent)
	letter.ToMailAddress(to...)
	letter.Subject(headerText(cmp.Or(m.Subject, "A message from Belfry")))
	// Keeps out-of-office replies away.
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	if m.Event != EventNotify {
		letter.SetBodyString(mail.TypeTextPlain, lines(cmp.Or(m.Text, m.Subject)+"\n", m.Link))
	} else if err := addReport(letter, m); err != nil {
		return nil, err
	}
	return letter, letter.From(c.From)
}

// addReport gives a step's mail its text, its HTML and its files.
func addReport(letter *mail.Msg, m Message) error {
	text := strings.TrimRight(cmp.Or(m.Text, m.Subject), "\n")
	var content struct {
		grid
		Text []string
		Note string
	}
	if text != "" {
		content.Text = strings.Split(text, "\n")
	}
	if m.Table != nil {
		content.grid = gridOf(m.Table, mostMailRows, mailTableRoom)
		content.Note = content.note()
		m.tell(content.Note)
	}
	var html strings.Builder
	if err := letterHTML.Execute(&html, content); err != nil {
		return err
	}
	inLines, _ := content.shortened(math.MaxInt32)
	paragraphs := slices.DeleteFunc([]string{text, inLines.text(), content.Note}, func(part string) bool { return part == "" })
	letter.SetBodyString(mail.TypeTextPlain, strings.Join(paragraphs, "\n\n")+"\n")
	letter.AddAlternativeString(mail.TypeTextHTML, html.String())
	var files []*mail.File
	for _, attachment := range m.Attachments {
		files = append(files, attachment.file())
	}
	letter.SetAttachments(files)
	return nil
}

// headerText encodes text that only looks encoded, which a mail program would otherwise show as something else.
func headerText(text string) string {
	if !strings.Contains(text, "=?") {
		return text
	}
	const wordLength = 10
	var words []string
	for part := range slices.Chunk([]rune(text), wordLength) {
		words = append(words, "=?UTF-8?b?"+base64.StdEncoding.EncodeToString([]byte(string(part)))+"?=")
	}
	return strings.Join(words, " ")
}
