package notify

import (
	"cmp"
	"errors"
	"io"
	"mime"
	"net/textproto"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/wneessen/go-mail"
)

const longestFileName = 120

// An Attachment is a file of text. Its Name is from FileName.
type Attachment struct{ Name, Content string }

// notInFileName also has the marks that turn text around, and so could hide a name's real ending.
var notInFileName = regexp.MustCompile(`[\p{Cc}\p{Cf}\p{Zl}\p{Zp}"*/:<>?\\|]`)

// FileName makes text a name that any system can save a file under, and that leads to no other folder.
func FileName(text string) (string, error) {
	name := strings.Trim(notInFileName.ReplaceAllString(strings.TrimSpace(text), "_"), ". ")
	switch {
	case name == "":
		return "", errors.New("give the file a name, such as report.csv")
	case len(name) > longestFileName:
		return "", errors.New("the file's name is longer than the limit of 120 bytes")
	}
	return name, nil
}

func (a Attachment) isCSV() bool { return strings.EqualFold(path.Ext(a.Name), ".csv") }

// mediaType does not go by the machine's list alone, in which Windows has CSV as a file of Excel's.
func (a Attachment) mediaType() string {
	if a.isCSV() {
		return "text/csv"
	}
	known, _, _ := strings.Cut(mime.TypeByExtension(path.Ext(a.Name)), ";")
	return cmp.Or(known, "text/plain")
}

// file names the attachment as RFC 2231 says, which go-mail does not.
func (a Attachment) file() *mail.File {
	const byteOrderMark = "\ufeff"
	start := ""
	// Excel reads UTF-8 only after the mark.
	if a.isCSV() && utf8.RuneCountInString(a.Content) < len(a.Content) && !strings.HasPrefix(a.Content, byteOrderMark) {
		start = byteOrderMark
	}
	return &mail.File{
		Name: a.Name,
		Header: textproto.MIMEHeader{
			"Content-Type":        {mime.FormatMediaType(a.mediaType(), map[string]string{"charset": "utf-8", "name": a.Name})},
			"Content-Disposition": {mime.FormatMediaType("attachment", map[string]string{"filename": a.Name})},
		},
		Writer: func(w io.Writer) (int64, error) {
			// As a plain reader it is copied in pieces, and not made into bytes as a whole.
			content := struct{ io.Reader }{io.MultiReader(strings.NewReader(start), strings.NewReader(a.Content))}
			return io.Copy(w, content)
		},
	}
}
